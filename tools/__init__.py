"""Tools for those who change the project. They are not in the wheel."""
