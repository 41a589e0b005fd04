// The options of the pipelines as text, and their registration.

#include "Resume.h"

#include "minmax/Passes.h"
#include "minmax/Pipelines/Pipelines.h"

#include "mlir/Pass/PassOptions.h"

namespace mlir::minmax {

#define GEN_PASS_REGISTRATION
#include "minmax/Passes.h.inc"

namespace {
/// Ties each option to its field of `QuantizeConfig`, which gives its default.
class ConfigOptions : public PassPipelineOptions<ConfigOptions> {
public:
  ConfigOptions() {
    for (const SchemeKey &key : getSchemeKeys())
      add(key);
    using Config = QuantizeConfig;
    add("recipe", &Config::recipe,
        "A JSON file that changes these settings for some ops");
    add("target", &Config::target, "What to lower the model to",
        llvm::cl::values(
            clEnumValN(QuantizeTarget::Linalg, "linalg",
                       "integer arithmetic in upstream dialects only"),
            clEnumValN(QuantizeTarget::Quant, "quant",
                       "minmax ops on !quant.uniform tensors"),
            clEnumValN(QuantizeTarget::Tosa, "tosa", "TOSA 1.0"),
            clEnumValN(QuantizeTarget::Cpu, "cpu",
                       "tuned kernels, in the LLVM dialect")));
    add("stats-file", &Config::statsFile,
        "A file of ranges by name, from minmax or another tool");
    add("strict", &Config::strict,
        "Make a matmul or convolution left in float an error");
    add("explain", &Config::explain,
        "Say why each op that stays in float does");
    add("quantized-io", &Config::quantizedIo,
        "Give public functions 8-bit arguments and results");
    add("integer-only", &Config::integerOnly,
        "Use integers for every op that has such a form, softmax and the norms "
        "too; always on for target=tosa");
    add("integer-norms", &Config::integerNorms, "The same as integer-only");
    add("split-outliers", &Config::splitOutliers,
        "Spread the outlier channels of a transformer over copies (default "
        "true)");
    add("isa", &Config::isa, getInstructionSetHelp());
    add("threads", &Config::threads,
        "For target=cpu, the default number of threads; more than one needs "
        "OpenMP");
  }

  /// Changes the fields whose options were given.
  QuantizeConfig applyTo(QuantizeConfig config) const {
    for (const auto &set : setters)
      set(config);
    return config;
  }

private:
  template <typename T, typename... Modifiers>
  void add(StringRef name, T QuantizeConfig::*field, StringRef help,
           const Modifiers &...modifiers) {
    auto option = std::make_shared<Option<T>>(
        *this, name, llvm::cl::desc(help),
        llvm::cl::init(QuantizeConfig().*field), modifiers...);
    setters.emplace_back([=](QuantizeConfig &config) {
      if (option->hasValue())
        config.*field = option->getValue();
    });
  }

  void add(const SchemeKey &key) {
    auto option = std::make_shared<Option<std::string>>(
        *this, key.name, llvm::cl::desc(key.help),
        llvm::cl::value_desc(key.values), llvm::cl::ValueOptional);
    setters.emplace_back([=](QuantizeConfig &config) {
      std::string value = option->getValue();
      llvm::erase(value, ' ');
      if (option->hasValue())
        config.settings += (" " + option->getArgStr() + "=" + value).str();
    });
  }

  std::vector<std::function<void(QuantizeConfig &)>> setters;
};

struct KernelOptions : PassPipelineOptions<KernelOptions> {
  Option<std::string> isa{*this, "isa", llvm::cl::desc(getInstructionSetHelp()),
                          llvm::cl::init(CpuOptions().isa)};
  Option<unsigned> threads{
      *this, "threads",
      llvm::cl::desc("The number of threads to size the tasks for"),
      llvm::cl::init(1)};
};
} // namespace

llvm::Error QuantizeConfig::parse(StringRef options) {
  ConfigOptions parsed;
  std::string reason;
  llvm::raw_string_ostream os(reason);
  if (succeeded(parsed.parseFromString(options.trim(), os))) {
    *this = parsed.applyTo(*this);
    return llvm::Error::success();
  }
  // LLVM explains a value of the wrong type only on standard error.
  return llvm::createStringError(
      "cannot read the options '" + options + "': " +
      (reason.empty() ? "a value is not valid" : StringRef(reason).trim()));
}

void registerPassesAndPipelines() {
  registerPasses();
  registerResumePass();
  static PassPipelineRegistration<ConfigOptions> quantize(
      "quantize-minmax",
      "Quantize a float model; by default to int8, from its minmax.stats",
      [](OpPassManager &pm, const ConfigOptions &options) {
        buildQuantizePipeline(pm, options.applyTo({}));
      });
  static PassPipelineRegistration<KernelOptions> kernels(
      "minmax-to-kernels",
      "Replace minmax ops with calls to generated vector kernels",
      [](OpPassManager &pm, const KernelOptions &options) {
        buildKernelPipeline(pm,
                            {true, options.isa, options.threads.getValue()});
      });
}

} // namespace mlir::minmax
