plugin_sources += files('element.cpp', 'raw_parse.cpp')
