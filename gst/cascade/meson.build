plugin_sources += files('element.cpp', 'outputs.cpp')
plugin_dependencies += dependency('nlohmann_json', include_type: 'system')
