"""Lists the packages. pyproject.toml cannot both discover some and name those that lie outside the folder."""

from setuptools import find_namespace_packages, setup

found = find_namespace_packages(include=["sgmlstore", "sgmlstore.*"], exclude=["*.__pycache__"])
setup(packages=[*found, "sgmlstore.grammar", "sgmlstore.migrations", "sgmlstore.migrations.versions"])
