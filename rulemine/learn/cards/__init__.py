"""The scorecard: choosing its items, and giving them points."""
