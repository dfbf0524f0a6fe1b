#include "gst/detector/reporter.h"

#include <utility>

namespace cudacam::gst {
namespace {

bool wants_message(Updates updates, bool has_objects, bool had_objects) {
  return updates == Updates::EveryFrame || (updates == Updates::OnFace && has_objects) ||
         (updates == Updates::OnChange && has_objects != had_objects);
}

}  // namespace

void Reporter::open_results_file(const std::string& path) {
  if (path.empty() || file_) return;
  if (!context_.kept.has_value()) context_.kept = WrittenPaths();
  file_.emplace(path, std::any_cast<WrittenPaths&>(context_.kept));
}

void Reporter::publish(GstBuffer* frame, const FrameResults& results, Updates updates) {
  GstElement* element = context_.element();
  if (!attach_analytics_metas(frame, results)) {
    crowd_warning_.post(element, ErrorKind::Setting, "A frame has ", results.objects.size(),
                        " objects, and only the first ", kMaxAnalyticsObjects,
                        " get analytics metas. The region metas and other results are complete");
  }
  attach_region_metas(frame, results);
  if (file_) file_->write(json_line(frames_++, GST_BUFFER_PTS(frame), results), is_flushing_);
  const bool has_objects = !results.objects.empty();
  if (wants_message(updates, has_objects, std::exchange(had_objects_, has_objects))) {
    post_report(element, facedetect_message(frame, context_.transform->segment, results));
  }
}

}  // namespace cudacam::gst
