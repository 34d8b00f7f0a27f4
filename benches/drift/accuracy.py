"""Runs audit, adopt and the check on published crates, then plants faults in the adopted copies."""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path

import contracts
import mutations
from mutations import Edit, Mutation
from published import CRATES, REPOSITORY, Crate, Error, Report, actions, build, drift_check, errors, unpack

COMPARISON = """
#[test]
fn same_catalog() {
    let (catalog, listed) = (crewmaster::catalog().unwrap(), serde_json::json!(LISTING));
    assert_eq!(catalog.actions().count(), listed.as_array().unwrap().len());
    for tool in listed.as_array().unwrap() {
        let ours = catalog.action(tool["name"].as_str().unwrap()).unwrap();
        let schema = tool.get("inputSchema").unwrap_or(&tool["input_schema"]);
        assert_eq!((Some(ours.description()), ours.input_schema()), (tool["description"].as_str(), schema));
        let is_read_only = ours.category().map(|category| category == crewmaster::Category::Read);
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        let hints = hints.map(|hint| tool["annotations"][hint].as_bool());
        assert_eq!([is_read_only, ours.destructive(), ours.idempotent(), ours.open_world()], hints);
    }
    println!("same catalog: {} tools", catalog.actions().count());
}
"""


def adopt(crate: Crate, root: Path) -> tuple[Report, list[str]]:
    audited = drift_check("audit", root)
    files = drift_check("adopt", root, "--exact", *crate.options)["files"]
    checked = drift_check(root)
    assert len(actions(audited)) == len(actions(checked)) == crate.arms, "an arm is missing"
    assert errors(audited) == errors(checked), errors(audited) ^ errors(checked)
    assert not drift_check("adopt", root, "--exact", *crate.options)["files"], "a second adopt changes files"
    unchecked = {finding.get("action") for finding in checked["findings"] if finding["rule"] == "unchecked"}
    print(f"{crate.name}: {crate.arms} arms, {len(errors(checked))} errors, {len(unchecked)} unchecked")
    return checked, files


def candidates(root: Path, report: Report, files: list[str], rng: random.Random) -> dict[str, list[Mutation]]:
    # A fault in a parameter that has an error already can give no new one.
    faulty = {(action, param) for _, action, param in errors(report) if param}
    in_contracts = contracts.of_handlers(root, files, rng)
    kinds = defaultdict(list)
    for mutation in chain(
        mutations.of_arms(root, report, rng),
        mutations.of_reads(root, report),
        mutations.of_params(root, report, files),
        (one for one in in_contracts if (one.actions[0], one.keys[0].removesuffix("[]")) not in faulty),
    ):
        kinds[mutation.kind].append(mutation)
    return kinds


def batches(sample: list[Mutation], largest: int) -> list[list[Mutation]]:
    """Faults in different actions, and in different text, share a run."""
    found: list[list[Mutation]] = []
    for mutation in sample:
        for batch in found:
            if len(batch) < largest and not any(map(mutation.clashes_with, batch)):
                batch.append(mutation)
                break
        else:
            found.append([mutation])
    return found


def errors_after(edits: list[tuple[Path, Edit]], root: Path) -> set[Error]:
    originals = {file: file.read_text() for file, _ in edits}
    texts = dict(originals)
    for file, (start, end, replacement) in sorted(edits, reverse=True):
        texts[file] = texts[file][:start] + replacement + texts[file][end:]
    for file, text in texts.items():
        file.write_text(text)
    try:
        return errors(drift_check(root))
    finally:
        for file, text in originals.items():
            file.write_text(text)


def plant(batch: list[Mutation], root: Path, before: set[Error]) -> list[bool]:
    """Whether each fault is caught."""
    controls = [(mutation.file, edit) for mutation in batch for edit in mutation.control]
    excused = errors_after(controls, root) if controls else before
    for error in excused - before:
        print("  an error on a contract that was added as true:", *error)
    new = errors_after([(mutation.file, edit) for mutation in batch for edit in mutation.edits], root) - excused
    caught = [any(map(mutation.is_named_by, new)) for mutation in batch]
    for mutation, is_caught in zip(batch, caught, strict=True):
        if not is_caught:
            print(f"  missed: {mutation}")
    return caught


def compare_catalogs(crate: Crate, root: Path, report: Report) -> None:
    with (root / report["dispatchers"][0]["file"]).open("a") as source:
        source.write(COMPARISON.replace("LISTING", str(crate.listing)))
    environment = {"CARGO_TARGET_DIR": str(REPOSITORY / "benches/target/published"), "CARGO_PROFILE_DEV_DEBUG": "0"}
    for command in (
        ["add", "--path", str(REPOSITORY / "runtime")],
        ["test", "--lib", "same_catalog", "--", "--nocapture"],
    ):
        subprocess.run(["cargo", "-q", *command], cwd=root, env=os.environ | environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", help="default: all")
    parser.add_argument("--mutations", type=int, default=40, help="the most of each kind, in each crate")
    parser.add_argument("--kinds", default="", help="a regular expression for the kinds to plant; default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compile", action="store_true", help="also build each, and compare the two catalogs")
    options = parser.parse_args()
    build()
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for crate in (crate for crate in CRATES if not options.crates or crate.name in options.crates):
        with tempfile.TemporaryDirectory() as scratch:
            root, rng = unpack(crate, Path(scratch)), random.Random(options.seed)
            report, files = adopt(crate, root)
            for kind, sites in candidates(root, report, files, rng).items():
                sample = rng.sample(sites, min(options.mutations, len(sites)))
                if re.search(options.kinds, kind):
                    # Most arms stay whole, so that the dispatcher is still one.
                    for batch in batches(sample, largest=crate.arms // 3):
                        outcomes[kind] += plant(batch, root, errors(report))
            sys.stdout.flush()
            if options.compile and crate.listing:
                compare_catalogs(crate, root, report)
    for kind, caught in outcomes.items():
        print(f"{kind}: caught {sum(caught)} of {len(caught)}")


if __name__ == "__main__":
    main()
