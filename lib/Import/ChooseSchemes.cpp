#include "minmax/Import/ChooseSchemes.h"

#include "minmax/Dialect/Distributions.h"
#include "minmax/Dialect/Schemes.h"
#include "minmax/Interpreter/Evaluator.h"
#include "minmax/Passes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/GlobPattern.h"

namespace mlir::minmax {
#define GEN_PASS_DEF_CHOOSESCHEMESPASS
#include "minmax/Passes.h.inc"

std::vector<NamedOp> nameOps(ModuleOp module) {
  std::vector<NamedOp> ops;
  llvm::StringMap<SmallVector<size_t>> kinds;
  module.walk([&](QuantizableOpInterface op) {
    auto function = op->getParentOfType<FunctionOpInterface>();
    if (!function || !isF32Tensor(op->getResult(0)) ||
        isConstant(op->getResult(0)))
      return;
    NamedOp &named = ops.emplace_back(NamedOp{op, {}});
    op.getLoc()->walk([&](Location part) {
      if (auto name = dyn_cast<NameLoc>(part))
        named.names.push_back(name.getName().str());
      return WalkResult::advance();
    });
    std::string kind =
        (function.getName() + "/" + op->getName().stripDialect()).str();
    named.names.push_back(kind + "/" + std::to_string(kinds[kind].size()));
    kinds[kind].push_back(ops.size() - 1);
  });
  for (const auto &[kind, members] : kinds)
    ops[members.back()].names.push_back((kind + "/last").str());
  return ops;
}

static LogicalResult reportNoMatch(const Rule &rule, ArrayRef<NamedOp> ops) {
  constexpr size_t kMaxListed = 12;
  SetVector<StringRef> kinds, names;
  for (const NamedOp &named : ops) {
    kinds.insert(named.op->getName().stripDialect());
    if (QuantizableOpInterface(named.op).isHeavy())
      names.insert(named.names.front());
  }
  InFlightDiagnostic error = emitError(rule.loc) << "no op has ";
  if (!rule.kind.empty() && !kinds.contains(rule.kind))
    return error << "the kind '" << rule.kind << "'; the model has "
                 << llvm::join(kinds, ", ");
  error << "a name that matches '" << rule.name << "'";
  if (!rule.kind.empty())
    error << " and the kind '" << rule.kind << "'";
  return error << "; the model's layers are "
               << llvm::join(names.getArrayRef().take_front(kMaxListed), ", ")
               << (names.size() > kMaxListed ? " and more" : "");
}

/// Applies `added`, unless that makes no sense.
static LogicalResult extend(Scheme &scheme, StringRef added, bool isOpen,
                            Location loc) {
  llvm::Error error = scheme.apply(added);
  if (!error)
    error = scheme.check(added, isOpen);
  if (!error)
    return success();
  return emitError(loc) << llvm::toString(std::move(error));
}

static LogicalResult applyRule(const Rule &rule, ArrayRef<NamedOp> ops,
                               MutableArrayRef<Scheme> schemes) {
  auto pattern = llvm::GlobPattern::create(rule.name);
  // A name such as "conv[0" is no pattern, but it can still be meant as it is.
  if (!pattern)
    llvm::consumeError(pattern.takeError());
  bool hasMatched = rule.name.empty() && rule.kind.empty();
  for (auto [named, own] : llvm::zip_equal(ops, schemes)) {
    auto matches = [&](StringRef name) {
      return name == rule.name || (pattern && pattern->match(name));
    };
    if ((!rule.kind.empty() &&
         rule.kind != named.op->getName().stripDialect()) ||
        (!rule.name.empty() && llvm::none_of(named.names, matches)))
      continue;
    hasMatched = true;
    if (failed(extend(own, rule.settings, true, rule.loc)))
      return failure();
  }
  return hasMatched ? success() : reportNoMatch(rule, ops);
}

/// Refuses a method whose stats were not recorded.
static LogicalResult checkStats(ModuleOp module, ArrayRef<NamedOp> ops) {
  bool hasRanges = false, hasCounts = false, hasChannels = false,
       hasMeans = false;
  module.walk([&](PinOp pin) {
    hasRanges = true;
    hasCounts |= static_cast<bool>(pin.getValueCountsAttr());
  });
  SmallVector<Operation *> contractions;
  for (const NamedOp &named : ops) {
    if (QuantizableOpInterface(named.op).isHeavy())
      contractions.push_back(named.op);
    if (std::optional<Channels> channels = getInputChannels(named.op)) {
      hasChannels = true;
      hasMeans |= !channels->means.empty();
    }
  }
  if (contractions.empty())
    contractions.push_back(module);

  for (Operation *op : contractions) {
    Scheme scheme = getScheme(op);
    auto lacks = [&](const Twine &what, StringRef flag) {
      return emitError(module.getLoc())
             << what << "; record them with `minmax calibrate MODEL --input "
             << "SAMPLES.npy " << flag << "-o CALIBRATED`";
    };
    if (scheme.isStatic() && !hasRanges)
      return lacks("the module has no 'minmax.stats'", "");
    if (scheme.isStatic() && scheme.rangeMethod != RangeMethod::MinMax &&
        !hasCounts)
      return lacks("range-method needs histograms", "--distributions ");
    if (!isa<ConvOp, LinearOp>(op) || scheme.isFloat)
      continue;
    if (scheme.correctsBias && !hasMeans)
      return lacks("bias-correction needs the means of channels", "");
    StringRef user = scheme.smoothAlpha && scheme.roundsActivations()
                         ? "smooth-alpha"
                     : scheme.needsChannels() ? "activation-granularity"
                     : scheme.equalizes && scheme.isStatic() ? "equalize"
                     : scheme.correctsBias                   ? "bias-correction"
                                                             : "";
    if (!user.empty() && !hasChannels)
      return lacks(user + " needs the ranges of channels", "");
    if (!user.empty() && !getInputChannels(op))
      emitWarning(op->getLoc())
          << user << " passes over this " << op->getName().stripDialect()
          << ": its input has no stats per channel";
  }
  return success();
}

LogicalResult chooseSchemes(ModuleOp module, StringRef settings,
                            ArrayRef<Rule> rules) {
  Scheme common;
  if (failed(extend(common, settings, !rules.empty(), module.getLoc())))
    return failure();
  std::vector<NamedOp> ops = nameOps(module);
  std::vector<Scheme> chosen(ops.size(), common);
  for (const Rule &rule : rules) {
    if (failed(applyRule(rule, ops, chosen)))
      return failure();
    // Each op has accepted these settings, if there is one.
    if (rule.name.empty() && rule.kind.empty())
      llvm::consumeError(common.apply(rule.settings));
  }
  if (common.given != 0)
    setScheme(module, common);
  for (auto [named, own] : llvm::zip_equal(ops, chosen))
    if (own != common)
      setScheme(named.op, own);
  return checkStats(module, ops);
}

namespace {
struct ChooseSchemes : impl::ChooseSchemesPassBase<ChooseSchemes> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<std::vector<Rule>> rules =
        recipe.empty() ? std::vector<Rule>()
                       : readRecipe(recipe, &getContext());
    if (failed(rules) ||
        failed(chooseSchemes(getOperation(), settings, *rules)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::minmax
