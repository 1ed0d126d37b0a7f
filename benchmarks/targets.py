def conclude(targets: dict[str, bool]) -> None:
    """Exit with 1, naming those that were not met."""
    if missed := [name for name, is_met in targets.items() if not is_met]:
        raise SystemExit(f"Target missed: {', '.join(missed)}")
