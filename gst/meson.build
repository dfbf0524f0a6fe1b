gst_version = '>= 1.22'
gst_dep = declare_dependency(dependencies: [
  dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system'),
  dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system'),
])
