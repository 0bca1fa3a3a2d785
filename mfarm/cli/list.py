from typing import Any

from mfarm.backends.registry import AliasSettings, load_aliases
from mfarm.cli import options as o
from mfarm.core.version import FORMAT


@o.takes(AliasSettings)
def list_command(as_json: o.Json = False, **options: Any) -> None:
    """List the model aliases, tasks, variant files, column maps and sweeps.

    Example: mfarm list
    """
    from mfarm.api.sweep_file import SweepFile
    from mfarm.cases.case import load_column_map
    from mfarm.core.config import find_config, load_config, shipped_names
    from mfarm.perturb.task import load_task
    from mfarm.perturb.variants import load_variants

    aliases = load_aliases(**options)
    sections = {
        "models": {name: f"{spec.model}. {spec.description}".strip() for name, spec in aliases.items()},
        "tasks": {name: load_task(name).config.description for name in shipped_names("tasks")},
        "variants": {name: load_variants(name).description for name in shipped_names("variants")},
        "columns": {name: load_column_map(name).description for name in shipped_names("columns")},
        "sweeps": {
            name: load_config(SweepFile, find_config("sweeps", name, noun="sweep")).description
            for name in shipped_names("sweeps")
        },
    }
    if as_json:
        o.print_json({"format": FORMAT, **sections})
        return
    titles = (
        "Models (--model)",
        "Tasks (--task)",
        "Variant files (--variants)",
        "Column maps (--columns)",
        "Sweeps",
    )
    for title, entries in zip(titles, sections.values(), strict=True):
        print(title)
        for name, description in entries.items():
            print(f"  {name:<17} {description}")
