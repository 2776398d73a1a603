"""Compile time against run time, one point a compiler."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure


def draw(points: dict[str, tuple[float, float]], reference: str, path: Path) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "text.parse_math": False})
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name, (compile_time, run_time) in points.items():
        axes.scatter(compile_time, run_time, color="C3" if name.startswith("ourocc") else "C0")
        axes.annotate(name, (compile_time, run_time), xytext=(6, 4), textcoords="offset points")
    axes.set(xlabel=f"compile time, × {reference}", ylabel=f"run time, × {reference}")
    axes.set_xlim(0, 1.2 * max(x for x, _ in points.values()))
    axes.grid(alpha=0.3)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
