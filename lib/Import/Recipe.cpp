#include "minmax/Import/Recipe.h"

#include "minmax/IO/InputFile.h"
#include "minmax/Numerics/Scheme.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::minmax {
namespace json = llvm::json;

static constexpr llvm::StringLiteral kRecipeFormat = "minmax-recipe";
static constexpr int64_t kRecipeVersion = 1;

/// As on the command line, where a list has commas and no value has spaces.
static std::string spell(const json::Value &value) {
  if (const json::Array *list = value.getAsArray())
    return llvm::join(llvm::map_range(*list, spell), ",");
  std::string text = value.getAsString() ? value.getAsString()->str()
                                         : llvm::formatv("{0}", value).str();
  llvm::erase_if(text, llvm::isSpace);
  return text;
}

/// Where each object two levels down starts. The JSON parser keeps no places.
static SmallVector<StringRef> findRules(StringRef text) {
  SmallVector<StringRef> starts;
  int depth = 0;
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (isQuoted && text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      isQuoted = !isQuoted;
    else if (!isQuoted && text[i] == '}')
      --depth;
    else if (!isQuoted && text[i] == '{' && ++depth == 2)
      starts.push_back(text.substr(i));
  }
  return starts;
}

static FailureOr<Rule> parseRule(const json::Object &keys, Location loc) {
  Rule rule{loc, "", "", ""};
  for (const auto *entry : json::sortedElements(keys)) {
    StringRef key = entry->first;
    if (key == "name" || key == "op") {
      std::string &selector = key == "name" ? rule.name : rule.kind;
      selector = entry->second.getAsString().value_or("");
      if (selector.empty())
        return emitError(loc) << "expected \"" << key << "\" to be a string";
      continue;
    }
    auto names = llvm::map_range(
        getSchemeKeys(), [](const SchemeKey &known) { return known.name; });
    if (!llvm::is_contained(names, key))
      return emitError(loc)
             << "unknown key \"" << key << "\"; expected name, op, "
             << llvm::join(names, ", ");
    // Without a value, a flag would be on.
    std::string value = spell(entry->second);
    rule.settings += (" " + key + "=" + (value.empty() ? "\"\"" : value)).str();
  }
  if (llvm::Error error = Scheme().apply(rule.settings))
    return emitError(loc) << llvm::toString(std::move(error));
  return rule;
}

FailureOr<std::vector<Rule>> readRecipe(StringRef path, MLIRContext *context) {
  FailureOr<TextFile> file = TextFile::open(path, context);
  if (failed(file))
    return failure();
  FailureOr<json::Object> top = file->parseJson();
  if (failed(top))
    return failure();
  for (const auto *entry : json::sortedElements(*top))
    if (!llvm::is_contained({"format", "version", "rules"},
                            StringRef(entry->first)))
      return file->emitError(file->findKey(entry->first))
             << "unknown key \"" << entry->first.str()
             << "\"; expected format, version and rules";
  if (top->get("format") && top->getString("format") != kRecipeFormat)
    return file->emitError(file->findKey("format"))
           << "expected \"format\": \"" << kRecipeFormat << "\"";
  if (failed(file->checkVersion(*top, kRecipeVersion)))
    return failure();
  const json::Array *entries = top->getArray("rules");
  if (!entries || !llvm::all_of(*entries, [](const json::Value &entry) {
        return entry.getAsObject();
      }))
    return file->emitError(file->findKey("rules"))
           << "expected \"rules\" to be a list of objects";

  std::vector<Rule> rules;
  for (auto [entry, start] : llvm::zip(*entries, findRules(file->getText()))) {
    FailureOr<Rule> rule = parseRule(*entry.getAsObject(), file->locate(start));
    if (failed(rule))
      return failure();
    rules.push_back(std::move(*rule));
  }
  return rules;
}

std::string formatRule(const Rule &rule) {
  SmallVector<std::string> entries;
  auto add = [&](StringRef key, const json::Value &value) {
    entries.push_back(llvm::formatv("\"{0}\": {1}", key, value));
  };
  if (!rule.name.empty())
    add("name", rule.name);
  if (!rule.kind.empty())
    add("op", rule.kind);
  for (auto [key, value] : splitSettings(rule.settings)) {
    add(key, value.empty() || value == "true" ? json::Value(true)
             : value == "false"               ? json::Value(false)
                                              : json::Value(value));
  }
  return "{" + llvm::join(entries, ", ") + "}";
}

void writeRecipe(raw_ostream &os, ArrayRef<Rule> rules) {
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("format", kRecipeFormat);
    out.attribute("version", kRecipeVersion);
    out.attributeArray("rules", [&] {
      for (const Rule &rule : rules)
        out.rawValue(formatRule(rule));
    });
  });
  os << "\n";
}

} // namespace mlir::minmax
