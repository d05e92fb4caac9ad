"""`astgen data`."""

import typer

import astgen
lazy from astgen.data.dataset_spec import list_dataset_names

app = typer.Typer(help="List and download the benchmark datasets.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
def list_datasets() -> None:
    """Print each dataset with its credit and licence."""
    for spec in map(astgen.dataset, list_dataset_names()):
        print(f"{spec.name}: {spec.summary}\n  credit: {spec.credit}\n  licence: {spec.licence}")


@app.command("fetch")
def fetch_dataset(dataset: str) -> None:
    """Download a dataset's files, verify them, and print their paths."""
    for path in astgen.dataset(dataset).fetch_files():
        print(path)
