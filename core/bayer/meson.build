core_sources += files('settings.cpp')
