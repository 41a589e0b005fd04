#include "Workers.h"

#include <atomic>
#include <mutex>
#include <numeric>

namespace mlir::minmax {

Workers::Workers(size_t count, StringRef label, size_t tasks)
    : count(count), pool(llvm::hardware_concurrency(count)),
      progress(label, label.empty() ? 0 : static_cast<int64_t>(tasks)) {}

LogicalResult
Workers::forEach(size_t tasks,
                 function_ref<LogicalResult(size_t, size_t)> run) {
  std::mutex progressLock;
  std::atomic<size_t> next = 0;
  std::atomic<bool> hasFailed = false;
  auto work = [&](size_t worker) {
    for (size_t task = next++; task < tasks && !hasFailed; task = next++) {
      if (failed(run(worker, task)))
        hasFailed = true;
      std::scoped_lock lock(progressLock);
      progress.advance();
    }
  };
  for (size_t worker = 0; worker < std::min(count, tasks); ++worker)
    pool.async(work, worker);
  pool.wait();
  return failure(hasFailed);
}

LogicalResult Workers::measureInGroups(
    size_t layers, size_t runs,
    function_ref<FailureOr<double>(size_t, LayerGroup)> measure) {
  struct Measured {
    LayerGroup group;
    double harm = 0;
  };
  std::vector<Measured> all;
  auto measureLast = [&](size_t fresh) {
    MutableArrayRef<Measured> last = MutableArrayRef(all).take_back(fresh);
    return forEach(fresh, [&](size_t worker, size_t i) -> LogicalResult {
      FailureOr<double> harm = measure(worker, last[i].group);
      last[i].harm = harm.value_or(0);
      return harm;
    });
  };
  size_t splits = runs < layers ? runs / 4 : 0,
         groups = std::min(runs - 2 * splits, layers);
  for (size_t i = 0; i < groups; ++i)
    all.push_back({{i * layers / groups, (i + 1) * layers / groups}});
  LogicalResult result = measureLast(groups);
  for (; splits > 0 && succeeded(result); --splits) {
    std::erase_if(all, [](Measured one) { return one.group.size() < 2; });
    if (all.empty())
      break;
    auto worst = std::ranges::max_element(all, {}, &Measured::harm);
    auto [first, end] = worst->group;
    size_t middle = std::midpoint(first, end);
    all.erase(worst);
    all.insert(all.end(), {{{first, middle}}, {{middle, end}}});
    result = measureLast(2);
  }
  return result;
}

} // namespace mlir::minmax
