kernel_test_sources += files()
