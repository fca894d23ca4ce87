"""The plain, frozen data that every other package passes around."""
