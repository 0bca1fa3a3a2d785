from mfarm.cli import options as o


def list_command(models_file: o.ModelsFile = None, as_json: o.Json = False) -> None:
    """List the model aliases, tasks, variant sets and column maps."""
    from mfarm.backends.models import load_aliases
    from mfarm.cases.columns import load_column_map
    from mfarm.config import shipped_names
    from mfarm.perturb.task import load_task
    from mfarm.perturb.variants import load_variants

    aliases = load_aliases(models_file)
    sections = {
        "models": {name: f"{spec.model}. {spec.description}".strip() for name, spec in aliases.items()},
        "tasks": {name: load_task(name).config.description for name in shipped_names("tasks")},
        "variants": {name: load_variants(name).description for name in shipped_names("variants")},
        "columns": {name: load_column_map(name).description for name in shipped_names("columns")},
    }
    if as_json:
        o.print_json(sections)
        return
    titles = ("Models (--model)", "Tasks (--task)", "Variant sets (--variants)", "Column maps (--columns)")
    for title, entries in zip(titles, sections.values(), strict=True):
        print(title)
        for name, description in entries.items():
            print(f"  {name:<14} {description}")
