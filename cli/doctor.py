import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if something is broken. A missing optional part is no fault."


def run(arguments: argparse.Namespace) -> int:
    from ..core.doctor import diagnose

    findings = diagnose()
    print(*findings, sep="\n")
    return int(any(finding.state == "broken" for finding in findings))
