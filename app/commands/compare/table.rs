//! A comparison as text.

use backswing_shared::internal::text::plain_text;

use super::answer::answers;
use super::figures::{BUFFER, FIGURES, Figure, OFF_SHARE, VIEW_AGE};
use super::matches::Comparison;
use crate::session::report;

/// The table of a comparison. All the figures would be too wide, so it has the three about the
/// picture, and any other on which two settings clearly differ.
pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub shown: Vec<&'static Figure>,
    /// How to read it, and what was left out.
    pub notes: Vec<String>,
}

impl Table {
    /// The columns that hold words: the link and the setting.
    pub const LABELS: usize = 2;

    pub fn new(comparison: &Comparison) -> Self {
        let differs = |figure: &Figure| {
            let mut pairs = comparison.links.iter().flat_map(|link| {
                link.rows
                    .iter()
                    .flat_map(|one| link.rows.iter().map(move |other| (one, other)))
            });
            pairs.any(|(one, other)| figure.clear_difference(one, other).is_some())
        };
        let (shown, hidden): (Vec<_>, Vec<_>) = (FIGURES.iter()).partition(|figure| {
            [BUFFER.key, VIEW_AGE.key, OFF_SHARE.key].contains(&figure.key) || differs(figure)
        });

        let headings = shown
            .iter()
            .map(|figure| format!("{}{}", figure.heading, figure.unit.symbol()));
        let mut rows = Vec::new();
        for link in &comparison.links {
            for row in &link.rows {
                let cells = shown.iter().map(|figure| figure.of(row).text(figure.unit));
                rows.push(
                    [link.name.clone(), row.setting.clone()]
                        .into_iter()
                        .chain(cells)
                        .collect(),
                );
            }
        }
        let mut notes = vec![match comparison.plan.seeds.len() {
            1 => "With one seed there is no spread, and any difference may be luck.".to_owned(),
            _ => "Each figure is the mean over the seeds, ± their standard deviation.".to_owned(),
        }];
        if !hidden.is_empty() {
            let names: Vec<_> = hidden.iter().map(|figure| figure.heading).collect();
            notes.push(format!("No clear difference in: {}.", names.join(", ")));
        }
        if !comparison.failed_joins.is_empty() {
            notes.push("A link is left out unless its bot joined every match.".to_owned());
            notes.extend(
                comparison
                    .failed_joins
                    .iter()
                    .map(|failed| format!("{failed}.")),
            );
        }
        Self {
            header: ["link", "setting"]
                .map(String::from)
                .into_iter()
                .chain(headings)
                .collect(),
            rows,
            shown,
            notes,
        }
    }
}

/// The table, what its columns mean, and the answer.
pub(super) fn explained(comparison: &Comparison) -> String {
    let Table {
        header,
        rows,
        shown,
        notes,
    } = Table::new(comparison);
    let grid = report::grid_of_any_width(header.iter().map(String::as_str), Table::LABELS, rows);
    let mut lines = vec![
        comparison.plan.description(),
        String::new(),
        grid.to_string(),
        String::new(),
    ];
    lines.extend(
        shown
            .iter()
            .map(|figure| format!("{:15}{}", figure.heading, figure.meaning)),
    );
    lines.push(String::new());
    lines.extend(notes);

    let width = comparison
        .links
        .iter()
        .map(|link| link.name.chars().count())
        .max()
        .unwrap_or(0);
    for answer in answers(comparison) {
        lines.extend([String::new(), answer.question, answer.answer]);
        let findings = answer.links.iter().map(|finding| {
            format!(
                "  {:width$}  {}",
                plain_text(&finding.link),
                finding.because
            )
        });
        lines.extend(findings);
    }
    lines.join("\n")
}
