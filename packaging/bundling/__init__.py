"""The steps of a build, shared by build.py, the PyInstaller spec and the tests of the builds."""
