"""Running an audit into a folder, resumably."""
