plugin_sources += files()
