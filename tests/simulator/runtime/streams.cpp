// Twins of the calls about streams, events and graphs.
#include "tests/simulator/fault.hpp"
#include "tests/simulator/runtime/state.hpp"

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  int64_t position = 0;
};

struct CUgraphExec_st : CUgraph_st {};  // NOLINT(readability-identifier-naming)

void CUstream_st::push(simulator::Work work) {
  if (recording) {
    recording->steps.push_back(std::move(work));
  } else {
    queue.push_back(std::move(work));
  }
}

void CUstream_st::run_until(int64_t count) {
  for (; finished < count; ++finished) {
    queue.front()();
    queue.pop_front();
  }
}

namespace simulator {
namespace {

thread_local bool recording = false;

}  // namespace

bool is_recording() { return recording; }

CUstream_st& checked(cudaStream_t stream) {
  if (stream == nullptr) fault("work on the default stream");
  if (&stream->device != &current()) fault("work on a stream whose device is not current");
  return *stream;
}

}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const auto lock = enter();
  *stream = new CUstream_st{current()};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

// It waits for the event's last record before this call. With an even seed the other stream runs at once, ahead of
// what this one has queued, so that a wait which is missing there shows too.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto lock = enter();
  if (checked(stream).recording) return fail(cudaErrorStreamCaptureIsolation);
  if (event->stream == nullptr) return cudaSuccess;
  if (settings().seed % 2 == 0) event->stream->run_until(event->position);
  stream->push([awaited = *event, alive = std::weak_ptr(event->stream->alive)] {
    if (!alive.expired()) awaited.stream->run_until(awaited.position);
  });
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto lock = enter();
  checked(stream).run_until(stream->queued());
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  ++counts().waits;
  checked(stream).run_until(stream->queued());
  release_freed_memory(stream);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto lock = enter();
  *event = {stream, checked(stream).queued()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  if (event->stream == nullptr || event->stream->finished >= event->position) return cudaSuccess;
  ++counts().waits;
  event->stream->run_until(event->position);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  checked(stream).recording = std::make_unique<CUgraph_st>();
  recording = true;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = enter();
  *graph = checked(stream).recording.release();
  recording = false;
  return *graph != nullptr ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  const auto lock = enter();
  current();
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const auto lock = enter();
  if (is_recording()) return fail(cudaErrorStreamCaptureUnsupported);
  ++counts().replays;
  for (const Work& step : executable->steps) checked(stream).push(step);
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
