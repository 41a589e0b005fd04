# RUN: %python-test
"""Each range method against NumPy on the samples themselves."""

import re
from pathlib import Path

import numpy as np

from support import tools
from support.graph import Graph
from support.schemes import Format

random = np.random.default_rng(1)
SAMPLES = {
    "laplace": random.laplace(0.3, 1, 200_000),
    "relu": np.maximum(random.standard_t(4, 200_000), 0),
    "planted": np.append(random.normal(size=199_999), 3000),
}


def choose(model: Path, options: str, levels: int = 255) -> tuple[float, float]:
    text = tools.quantize(model, "quant", options).read_text()
    scale, zero = re.search(r"qcast .*?:f32, ([^:>]+):?(-?\d*)>", text).groups()
    low = -(levels // 2) - levels % 2 - int(zero or 0)
    return low * float(scale), (low + levels) * float(scale)


def error(x: np.ndarray, bits: int, low: float, high: float) -> float:
    return np.mean((Format(f"i{bits}", False).snap(x, low, high) - x) ** 2)


def divergence(counts: np.ndarray, cut: int, levels: int) -> float:
    p = counts[:cut].copy()
    p[-1] += counts[cut:].sum()
    starts = np.arange(levels) * cut // levels
    each = np.add.reduceat(counts[:cut], starts) / np.maximum(
        np.add.reduceat(counts[:cut] > 0, starts), 1
    )
    q = np.maximum(each.repeat(np.diff([*starts, cut])), 1e-4) / counts[:cut].sum()
    p /= p.sum()
    return np.sum(p[p > 0] * np.log(p[p > 0] / q[p > 0]))


for name, x in SAMPLES.items():
    g = Graph(stats=False)
    g.output("y", g.linear(g.input(x[:4000].reshape(-1, 40)), g.weights(3, 40)))
    plain = tools.write(f"{name}.mlir", g.text())
    model = tools.calibrate(plain, [x.reshape(-1, 40)], ["--distributions"])

    # The zero point moves both ends by up to half a step.
    low, high = choose(model, "range-method=percentile percentile=99.9")
    wanted = np.percentile(x, [0.1, 99.9])
    np.testing.assert_allclose([low, high], wanted, atol=0.006 * wanted[1], err_msg=name)
    options = "range-method=percentile percentile=99 activation-symmetric=true"
    np.testing.assert_allclose(choose(model, options, 254)[1], np.percentile(abs(x), 99), 0.004)

    for bits in (4, 8):
        ends = choose(model, f"range-method=mse activation-type=i{bits}", 2**bits - 1)
        shares = 0.5 ** np.arange(0, 5, 0.5)
        least = min(error(x, bits, x.min() * a, x.max() * b) for a in shares for b in shares)
        assert error(x, bits, *ends) < 1.02 * least, (name, bits)

    counts = np.histogram(abs(x[x != 0]), 2048, (0, abs(x).max()))[0].astype(float)
    levels = 256 if x.min() == 0 else 128
    least = min(divergence(counts, cut, levels) for cut in range(levels, 2049, 4))
    cut = np.clip(round(max(choose(model, "range-method=kl")) / abs(x).max() * 2048), levels, 2048)
    assert divergence(counts, cut, levels) < 1.15 * least + 1e-5, (name, cut)
    assert cut < 2000, name
    # With more levels than bins, nothing is cut.
    wide = choose(model, "range-method=kl activation-type=i16", 65535)
    np.testing.assert_allclose(wide, [x.min(), x.max()], atol=x.max() / 30000)

    # Shards join into the histogram of one run.
    for shard, part in [("whole", x), ("0", x[:60_000]), ("1", x[60_000:])]:
        flags = [*tools.save_inputs(plain, [part.reshape(-1, 40)]), f"--stats-file={shard}.json"]
        tools.call("minmax", "calibrate", plain, "--distributions", *flags)
    assert (
        tools.call("minmax", "merge", "1.json", "0.json").stdout == Path("whole.json").read_text()
    )
    options = "range-method=mse bias-correction=true"
    from_file = tools.quantize(plain, "quant", f"{options} stats-file=whole.json").read_text()
    assert from_file == tools.quantize(model, "quant", options).read_text()

# Values that repeat, as on a plain background, do not draw the cut in.
x = np.append(SAMPLES["relu"], random.uniform(0.5, 1.5, 10).repeat(20_000)).reshape(-1, 40)
spiky, smooth = (
    choose(tools.calibrate(plain, [part], ["--distributions"]), "range-method=kl")[1]
    for part in (x, x[:5000])
)
assert spiky > 0.6 * smooth, (spiky, smooth)

tools.call("minmax", "calibrate", plain, *flags)
tools.expect_error("--distributions in all shards", "minmax", "merge", "0.json", "1.json", "-o")
