def contents(folder):
    """The bytes of each file that a person sees in a folder and its sub-folders, by relative name."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if not any(part.startswith(".") for part in name.parts)
    }
