//! `backswing audit`: judges a run's hit log again, and holds it against what each guest saw.

use std::collections::BTreeMap;
use std::path::PathBuf;

use backswing_shared::internal::logs::file_names;
use backswing_shared::internal::text::plain_text;
use backswing_sim::{Audit, Finding, Reason, audit};
use clap::Args;

use crate::process::terminal::{WrongCall, print};
use crate::session::report::grid;

pub(crate) const EXAMPLES: &str = "\
Examples:
  backswing audit run
  backswing audit run --json";

#[derive(Args)]
pub(crate) struct AuditArgs {
    /// A run's folder, real or simulated
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print one JSON object instead of sentences
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &AuditArgs) -> anyhow::Result<()> {
    if !args.folder.join(file_names::HITS).exists() {
        return Err(WrongCall(format!(
            "{:?} is not a run's folder: it has no {}",
            args.folder,
            file_names::HITS
        ))
        .into());
    }
    let audit = audit(&args.folder)?;
    print(&if args.json {
        serde_json::to_string(&audit)?
    } else {
        in_words(&audit)
    })?;
    let faults = audit.count(Reason::Fault);
    anyhow::ensure!(
        audit.passed,
        "the audit failed: {faults} of its findings are marked FAULT"
    );
    Ok(())
}

fn in_words(audit: &Audit) -> String {
    // Faults come last, where they will be seen.
    let findings = audit.findings.iter();
    let explained = findings.filter(|finding| finding.reason != Reason::Fault);
    let in_order = explained.chain(audit.faults());
    let mut lines: Vec<String> = in_order.map(Finding::to_string).collect();

    let mut counts = BTreeMap::new();
    for finding in &audit.findings {
        *counts.entry(finding.reason).or_insert(0) += 1;
    }
    if !counts.is_empty() {
        let rows = counts
            .into_iter()
            .map(|(reason, count)| [reason.to_string(), count.to_string()]);
        lines.push(format!(
            "\n{}\n",
            grid(["why they differ", "times"], 1, rows)
        ));
    }
    lines.push(format!(
        "{} decisions judged again. Of the {} with a guest's files to compare, \
         {} went as the guest saw.",
        audit.decisions, audit.compared, audit.agreed
    ));
    if !audit.guests_without_files.is_empty() {
        let names = plain_text(&audit.guests_without_files.join(", "));
        lines.push(format!(
            "No files from {names}. Give guests the same --out, or copy their folders into guests/."
        ));
    }
    if audit.cut_off {
        lines.push("The hit log is cut off in its last line, which was left out.".to_owned());
    }
    if audit.passed {
        let unproven = match audit.count(Reason::Unproven) {
            0 => String::new(),
            count => format!(", but for {count} unproven"),
        };
        lines.push(format!(
            "Passed: every verdict follows from its geometry, and every disagreement has \
             its reason{unproven}."
        ));
    }
    lines.join("\n")
}
