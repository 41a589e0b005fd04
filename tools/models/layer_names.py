"""Names the nodes of a traced program after the PyTorch modules that they came from."""

from collections import Counter

import torch
from torch_mlir import ir
from torch_mlir.extras import fx_importer

KEY = "layer_name"


class Wrapper(torch.nn.Module):
    """Gives a model another signature, without a part in the names of its layers."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model


def assign(program: torch.export.ExportedProgram, root: torch.nn.Module) -> None:
    """A module without children gives its path. Any other adds the op, as in `layer1.0.add`.

    A name that comes again gets `_1`, `_2` and so on.
    """
    leaves = {path for path, module in root.named_modules() if not any(module.children())}
    names: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for node in program.graph.find_nodes(op="placeholder"):
        node.meta["custom"] = {KEY: node.name}
    for node in program.graph.nodes:
        if node.op != "call_function":
            continue
        # The key tells the calls of one module apart.
        call, (path, _) = list(node.meta.get("nn_module_stack", {"": ("", "")}).items())[-1]
        if not path or path not in leaves:
            op = node.target.__name__.partition(".")[0].strip("_")
            call, path = node.name, f"{path}.{op}".lstrip(".")
        if isinstance(root, Wrapper):
            path = path.removeprefix("model.")
        if call not in names:
            names[call] = f"{path}_{seen[path]}" if seen[path] else path
            seen[path] += 1
        # Decompositions hand this entry on to the nodes that they make.
        node.meta["custom"] = {KEY: names[call]}


class Locations(fx_importer.ContextCache):
    """In place of torch-mlir's own, which are lines in the files of this machine."""

    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        name = node.meta.get("custom", {}).get(KEY)
        return ir.Location.name(name, context=self._c) if name else ir.Location.unknown(self._c)


def importer(context: ir.Context) -> fx_importer.FxImporter:
    """Gives each op its assigned name as its location."""
    result = fx_importer.FxImporter(context=context)
    result._cc = Locations(context, py_attr_tracker=result._py_attr_tracker)
    return result
