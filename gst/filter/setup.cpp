// Starting, flushing and stopping.
#include <utility>

#include "core/error.h"
#include "gst/filter/filter.h"

#define GST_CAT_DEFAULT category_

namespace cudacam::gst {

AsyncFilter::AsyncFilter(GstBaseTransform* element, const ElementDescription& description,
                         PropertyTable properties, GstDebugCategory* category)
    : transform_(element),
      description_(description),
      category_(category),
      properties_(this->element(), std::move(properties)),
      first_error_(std::make_shared<FirstError>(this->element())) {}

AsyncFilter::Session::Session(AsyncFilter& filter, const PropertyValues& values)
    : choice(choose_backend(filter.element(), values.as<CommonSettings>().backend)),
      pools(filter.transform_, choice.gpu.get(), choice.backend, filter.first_error_,
            values.as<CommonSettings>().frames_in_flight,
            filter.description_.kind == ElementKind::Detector),
      operation(filter.description_.create(
          {filter.transform_, *choice.backend, filter.properties_, filter.kept_})) {
  operation->configure(values, std::nullopt);
  for (int left = values.as<CommonSettings>().frames_in_flight; left > 0; --left) {
    slots.emplace_back(*choice.backend, choice.gpu.get(), *operation, filter.stats_);
  }
}

bool AsyncFilter::start() try {
  stats_.reset();
  first_error_->forget();
  properties_.start([&](const PropertyValues& values) {
    auto session = std::make_unique<Session>(*this, values);
    const std::scoped_lock lock(session_mutex_);
    session_ = std::move(session);
  });
  const bool has_gpu = session_->choice.gpu != nullptr;
  GST_INFO_OBJECT(transform_, "running on the %s with %zu frames in flight",
                  has_gpu ? "GPU" : "CPU", session_->slots.size());
  properties_.publish(CommonReadouts{has_gpu ? BackendKind::Cuda : BackendKind::Cpu});
  g_object_notify(G_OBJECT(transform_), "active-backend");
  start_output();
  return true;
} catch (...) {
  stop();
  throw;
}

bool AsyncFilter::stop() {
  stop_output();
  const StreamLock streaming = lock_stream(transform_->sinkpad);
  std::unique_ptr<Session> session;
  {
    const std::scoped_lock lock(session_mutex_);
    session = std::move(session_);
  }
  session.reset();
  properties_.stop();
  negotiated_.reset();
  caps_refusal_.clear();
  orientation_ = {};
  shown_ = Direction::Identity;
  stats_.device_bytes = 0;
  return true;
}

void AsyncFilter::start_output() {
  forget_earlier_frames();
  session_->operation->set_flushing(false);
  follows_dropped_frame_ = follows_lost_frame_ = false;
  uncounted_losses_ = frames_submitted_ = 0;
  flow_told_upstream_ = GST_FLOW_OK;
  ring_.restart(session_->slots.size());
  const auto loop = [](gpointer self) { static_cast<AsyncFilter*>(self)->push_oldest_frame(); };
  if (!gst_pad_start_task(transform_->srcpad, loop, this, nullptr)) {
    throw Error(ErrorKind::Memory, "Cannot start the output thread");
  }
}

void AsyncFilter::start_flushing() {
  ring_.start_flushing();
  const std::scoped_lock lock(session_mutex_);
  if (session_) session_->operation->set_flushing(true);
}

void AsyncFilter::end_output(gboolean (*stop_or_pause)(GstPad*)) {
  start_flushing();
  stop_or_pause(transform_->srcpad);
  // Neither waits for a task that another thread is stopping.
  const StreamLock idle = lock_stream(transform_->srcpad);
}

void AsyncFilter::forget_earlier_frames() {
  session_->operation->reset();
  last_timestamp_.reset();
}

}  // namespace cudacam::gst
