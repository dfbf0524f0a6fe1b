element_test_sources += files()
