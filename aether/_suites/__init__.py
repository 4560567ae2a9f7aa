"""When the tests of a suite fail: the pytest plugin, and JUnit reports."""
