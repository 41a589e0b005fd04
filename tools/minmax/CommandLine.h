// The subcommands of `minmax`, and their options.

#ifndef MINMAX_TOOLS_MINMAX_COMMANDLINE_H
#define MINMAX_TOOLS_MINMAX_COMMANDLINE_H

#include "minmax/CPU/Targets/InstructionSets.h"
#include "minmax/Calibration/Calibrate.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::minmax::flags {
namespace cl = llvm::cl;

inline cl::OptionCategory category("minmax options");
inline cl::SubCommand calibrateCommand(
    "calibrate", "Run a float model on samples and write it back with stats");
inline cl::SubCommand
    runCommand("run", "Compile a float or quantized model and run it");
inline cl::SubCommand compileCommand(
    "compile",
    "Compile a model to a shared library or object, with a C header");
inline cl::SubCommand
    compareCommand("compare",
                   "Show where a quantized model differs from its float one");
inline cl::SubCommand
    tuneCommand("tune", "Find the cheapest recipe that is accurate enough");
inline cl::SubCommand quantizeCommand(
    "quantize",
    "Calibrate and quantize a float model, and check that it holds");
inline cl::SubCommand mergeCommand("merge",
                                   "Join the stats files of several shards");

inline cl::SubCommandGroup modelCommands{&calibrateCommand, &runCommand,
                                         &compileCommand,   &compareCommand,
                                         &tuneCommand,      &quantizeCommand},
    sampleCommands{&calibrateCommand, &runCommand, &compareCommand,
                   &tuneCommand, &quantizeCommand},
    reportCommands{&compareCommand, &quantizeCommand},
    goalCommands{&tuneCommand, &quantizeCommand},
    kernelCommands{&runCommand, &compileCommand},
    batchCommands{&calibrateCommand, &compareCommand, &tuneCommand,
                  &quantizeCommand},
    labelCommands{&runCommand, &compareCommand, &tuneCommand, &quantizeCommand},
    studyCommands{&compareCommand, &tuneCommand, &quantizeCommand};
inline const cl::sub withModel(modelCommands), withSamples(sampleCommands),
    withKernels(kernelCommands), withBatches(batchCommands),
    withLabels(labelCommands), inStudy(studyCommands),
    inCompile(compileCommand), inCalibrate(calibrateCommand), inRun(runCommand),
    inCompare(compareCommand), inTune(tuneCommand), inMerge(mergeCommand),
    inQuantize(quantizeCommand), withReport(reportCommands),
    withGoal(goalCommands);
inline const cl::cat listed(category);

inline cl::opt<std::string> modelPath(withModel, listed, cl::Positional,
                                      cl::Required, cl::desc("<model>"));
inline cl::list<std::string>
    inputPaths(withSamples, listed, "input", cl::value_desc("path"),
               cl::desc("A .npy or .npz file (data.npz:name), or a folder of "
                        "them; once per argument"));
inline cl::opt<std::string>
    functionName(withModel, listed, "function", cl::value_desc("name"),
                 cl::desc("The entry, if there are several public functions"));
inline cl::opt<unsigned>
    threads(withKernels, listed, "threads", cl::init(1),
            cl::desc("Threads that share each call (default 1)"));
inline cl::opt<std::string> instructionSet(withModel, listed, "isa",
                                           cl::init("host"),
                                           cl::value_desc("name"),
                                           cl::desc(getInstructionSetHelp()));
inline cl::opt<bool>
    allowUnregistered(withModel, listed, "allow-unregistered-dialect",
                      cl::desc("Accept ops of unknown dialects in the model"));

inline cl::opt<std::string> calibratedPath(
    inCalibrate, listed, "o", cl::init("-"), cl::value_desc("path"),
    cl::desc("The calibrated model; bytecode if it ends in .mlirbc"));
inline cl::opt<std::string> statsPath(
    inCalibrate, listed, "stats-file", cl::value_desc("path"),
    cl::desc(
        "Write the stats as JSON; the model is then written only with -o"));
inline cl::opt<unsigned>
    batchSize(inCalibrate, listed, "batch-size",
              cl::init(CalibrateOptions().batchSize),
              cl::desc("Samples per call if the first axis is dynamic (default "
                       "8); 0 for a whole file"));
inline cl::opt<unsigned>
    workers(withBatches, listed, "threads",
            cl::desc("Batches to run at once (default: one per core)"));
inline cl::opt<bool>
    distributions(inCalibrate, listed, "distributions",
                  cl::desc("Also record histograms, for range-method"));
inline cl::opt<unsigned>
    sensitivityRuns(inCalibrate, listed, "sensitivity-runs",

                    cl::desc("The most runs with noise, to find the layers "
                             "that need more than int8 (default 20 to 48)"));

inline cl::list<std::string>
    outputPaths(inRun, listed, "output", cl::value_desc("path"),
                cl::desc("The .npy file to write; once per result"));
inline cl::opt<unsigned> repeat(
    inRun, listed, "repeat",
    cl::desc("Print the median time of this many calls on the first batch"));
inline cl::opt<bool> isProfiled(
    inRun, listed, "profile",
    cl::desc(
        "Print the time of each kernel, over --repeat calls (default 10)"));
inline cl::opt<std::string> labelsPath(
    withLabels, listed, "labels", cl::value_desc("path"),
    cl::desc("The right classes, for the top-1 accuracy of the first result"));
inline cl::opt<bool>
    portable(inRun, listed, "portable",
             cl::desc("Run every op as plain loops, not tuned kernels"));

inline cl::opt<std::string>
    binaryPath(inCompile, listed, "o", cl::Required, cl::value_desc("path"),
               cl::desc("The .so or .o file; the header goes beside it"));
inline cl::opt<std::string> symbolPrefix(
    inCompile, listed, "name", cl::value_desc("name"),
    cl::desc("What the C names start with (default: the file's name)"));

inline cl::opt<std::string> quantizeOptions(
    inStudy, listed, "quantize", cl::value_desc("options"),
    cl::desc("As for --quantize-minmax, such as 'recipe=r.json'"));
inline cl::opt<unsigned> studyBatchSize(
    inStudy, listed, "batch-size", cl::init(1),
    cl::desc("Samples per call if the first axis is dynamic (default 1); 0 for "
             "a whole file"));
inline cl::opt<double>
    minSqnr(inStudy, listed, "min-sqnr", cl::value_desc("dB"),
            cl::desc("The least SQNR of each result; the exit code is 1 below "
                     "it (for quantize, default 20)"));
inline cl::opt<double> floatTolerance(
    inStudy, listed, "float-tolerance", cl::value_desc("share"),
    cl::desc("How far the float model may be from plain loops, as a share of "
             "the greatest result (default 0.001); inf skips that check"));
inline cl::opt<std::string>
    reportPath(withReport, listed, "report", cl::value_desc("path"),
               cl::desc("Write a report, as one HTML file"));
inline cl::opt<std::string> jsonPath(inCompare, listed, "json",
                                     cl::value_desc("path"),
                                     cl::desc("Write every figure as JSON"));
inline cl::opt<unsigned>
    worstCount(inCompare, listed, "top", cl::init(5),
               cl::desc("How many of the worst layers to print (default 5)"));
inline cl::opt<double> maxDrop(
    withGoal, listed, "max-drop", cl::value_desc("points"),
    cl::desc(
        "The most accuracy to lose, in percentage points; needs --labels"));
inline cl::opt<double>
    timeBudget(inTune, listed, "time-budget", cl::init(600),
               cl::value_desc("seconds"),
               cl::desc("Start no trial after this time (default 600)"));
inline cl::opt<std::string> recipePath(inTune, listed, "o", cl::init("-"),
                                       cl::value_desc("path"),
                                       cl::desc("The recipe"));

inline cl::opt<std::string> quantizedPath(
    inQuantize, listed, "o", cl::Required, cl::value_desc("path"),
    cl::desc("The quantized model; bytecode if it ends in .mlirbc"));
inline cl::opt<std::string> recipeOutPath(
    inQuantize, listed, "recipe-out", cl::value_desc("path"),
    cl::desc("Write the settings that it ended with, as a recipe"));

inline cl::list<std::string> shardPaths(inMerge, listed, cl::Positional,
                                        cl::OneOrMore,
                                        cl::desc("<stats files>"));
inline cl::opt<std::string> mergedPath(inMerge, listed, "o", cl::init("-"),
                                       cl::value_desc("path"),
                                       cl::desc("The joined stats file"));

} // namespace mlir::minmax::flags

#endif // MINMAX_TOOLS_MINMAX_COMMANDLINE_H
