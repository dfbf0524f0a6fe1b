// The base of the detector elements. An element supplies one struct:
//
//   struct Own {
//     using Kind = ...;                           // its `Detector`
//     DetectorSettings shared;
//     Properties properties();                    // its own, and those of `shared`
//     auto resolve() const;                       // for `Kind::configure`; may throw
//     static constexpr const char* kFloodAdvice;  // what a truncated report means, and the cure
//   };
#pragma once

#include <numeric>
#include <utility>

#include "core/detect/painter.h"
#include "gst/detector/history.h"
#include "gst/detector/regions.h"
#include "gst/detector/reporter.h"

namespace cudacam::gst {

/// For both pads.
inline CapsRef detector_caps() { return merge(raw_caps(), bayer_caps(BayerFormats::All)); }

template <class Own>
class DetectorOperation final : public Operation {
 public:
  explicit DetectorOperation(const OperationContext& context)
      : element_(context.element()), reporter_(context) {}

  void configure(const PropertyValues& values, const std::optional<StreamFormat>& input) override {
    const auto own = values.as<Own>();
    Configuration next{own.shared, own.resolve(), input ? input->image : ImageInfo{}};
    DetectorSettings& settings = next.settings;
    if (settings.label.empty() || !g_utf8_validate(settings.label.c_str(), -1, nullptr)) {
      throw Error(ErrorKind::Setting, "label must be UTF-8 text, and not empty");
    }
    if (settings.display && next.image.is_bayer()) {
      settings.display = false;
      bayer_warning_.post(element_, ErrorKind::Setting,
                          "display draws nothing on Bayer frames: put "
                          "cudabayer2rgb before the detector to see the boxes");
    }
    reporter_.open_results_file(settings.results_file);
    configuration_ = std::make_shared<const Configuration>(std::move(next));
  }

  std::unique_ptr<Job> create_job(Queue& queue) override {
    return std::make_unique<FrameJob>(*this, queue);
  }

  void reset() override {
    clock_ = {};
    schedule_ = {};
    history_.forget();
  }

  void set_flushing(bool is_flushing) override { reporter_.set_flushing(is_flushing); }

 private:
  /// What a frame is processed with.
  struct Configuration {
    DetectorSettings settings;
    decltype(Own().resolve()) search;
    ImageInfo image;
  };

  class FrameJob final : public Job {
   public:
    FrameJob(DetectorOperation& owner, Queue& queue)
        : owner_(owner),
          detector_(create<typename Own::Kind>(queue)),
          masker_(create<Masker>(queue)),
          painter_(create<Painter>(queue)) {}

    FrameUse prepare(const FrameInfo& frame) override {
      configuration_ = owner_.configuration_;
      time_ = owner_.clock_.time_of(frame);
      request_.reset();
      if (owner_.schedule_.is_due(frame, time_, settings())) request_ = owner_.request_for(frame);
      // A frame without any region to search inside need not even reach the device.
      reads_frame_ = request_ && !(request_->areas && request_->areas->empty());
      if (draws()) return FrameUse::Draw;
      return reads_frame_ ? FrameUse::Read : FrameUse::Ignore;
    }

    void enqueue(const FrameViews& views) override {
      if (!request_ || !reads_frame_) return;
      detector_->configure(configuration_->search);
      detector_->enqueue(views.input, *request_);
    }

    Band draw(GstBuffer* output, const ImageView& frame) override {
      collect_results(output);
      std::vector<Rect> painted = results_.masked.value_or(std::vector<Rect>());
      masker_->enqueue(frame, painted, settings().mask);
      if (settings().display) {
        const std::vector<Rect> outlines = outlines_of(results_.objects);
        painter_->enqueue(frame, outlines);
        painted.insert(painted.end(), outlines.begin(), outlines.end());
      }
      if (painted.empty()) return {};
      const Rect all = std::accumulate(painted.begin(), painted.end(), painted[0], enclosing);
      return {all.y, all.y + all.height};
    }

    void finish(GstBuffer* output) override {
      if (!draws()) collect_results(output);
      owner_.reporter_.publish(output, results_, settings().updates);
      mark_as_searched(output, owner_.element_, configuration_->image.size());
    }

   private:
    const DetectorSettings& settings() const { return configuration_->settings; }
    bool draws() const { return settings().display || settings().masks(); }

    void collect_results(GstBuffer* output) {
      const DetectorReport report = reads_frame_ ? detector_->report() : DetectorReport{};
      if (reads_frame_) owner_.check_for_flood(report, settings());
      results_ = owner_.history_.advance(request_ ? &report : nullptr, output, time_,
                                         configuration_->image, settings());
    }

    DetectorOperation& owner_;
    std::unique_ptr<typename Own::Kind> detector_;
    std::unique_ptr<Masker> masker_;
    std::unique_ptr<Painter> painter_;
    std::shared_ptr<const Configuration> configuration_;
    FrameTime time_;
    std::optional<SearchRequest> request_;  ///< if the frame is due to be searched
    bool reads_frame_ = false;
    FrameResults results_;
  };

  SearchRequest request_for(const FrameInfo& frame) {
    const auto& [settings, search, image] = *configuration_;
    SearchRequest request{.direction = frame.shown, .purpose = settings.purpose()};
    if (settings.inside.empty()) return request;
    if (!trusted_regions(GST_BASE_TRANSFORM_SINK_PAD(element_), frame.buffer, image.size())) {
      regions_warning_.post(
          element_, ErrorKind::Format,
          "Searching whole frames in spite of inside, because the earlier detector's "
          "regions did not follow the picture. Crop, turn or mix before that detector");
      return request;
    }
    request.drops_repeats = true;
    auto& areas = request.areas.emplace();
    for (const auto& [id, box] : parents_labelled(frame.buffer, settings.inside, image.size())) {
      areas.push_back({box, id});
    }
    return request;
  }

  void check_for_flood(const DetectorReport& report, const DetectorSettings& settings) {
    if (!report.truncated) {
      flood_warning_ = {};
    } else if (settings.masks()) {
      throw Error(ErrorKind::Setting, "A frame cannot be masked, as it has ", Own::kFloodAdvice);
    } else {
      flood_warning_.post(element_, ErrorKind::Setting, "Objects may be missing, as a frame has ",
                          Own::kFloodAdvice);
    }
  }

  GstElement* element_;

  // For the streaming thread.
  std::shared_ptr<const Configuration> configuration_;
  FrameClock clock_;
  SearchSchedule schedule_;
  OneWarning bayer_warning_;
  OneWarning regions_warning_;

  // For the output thread.
  ObjectHistory history_;
  Reporter reporter_;
  OneWarning flood_warning_;
};

}  // namespace cudacam::gst
