"""The SGML reader."""
