#include "cuda/cascade/tile_scan.cuh"

namespace cudacam::cuda {
namespace {

template <template <class> class Node>
auto scan_kernel(const DeviceModel& model) {
  return model.fits_shared_memory ? scan_tiles<TileScan<Node<uint16_t>>, true>
                                  : scan_tiles<TileScan<Node<uint32_t>>, false>;
}

}  // namespace

void launch_scan(Stream& stream, const Job& job) {
  const bool haar = job.model.kind == cascade::FeatureKind::Haar;
  launch(
      stream,
      haar ? scan_kernel<cascade::HaarNode>(job.model) : scan_kernel<cascade::LbpNode>(job.model),
      scan_shape(job), job);
}

}  // namespace cudacam::cuda
