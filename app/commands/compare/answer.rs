//! The figures in words: is the first setting better than each of the others?

use serde::Serialize;

use super::figures::{BUFFER, FIGURES, Figure};
use super::matches::{Comparison, Row};

/// The first setting against one other.
#[derive(Serialize)]
pub(super) struct Answer {
    pub question: String,
    pub answer: String,
    pub links: Vec<Finding>,
}

/// The same, on one link.
#[derive(Serialize)]
pub(super) struct Finding {
    pub link: String,
    verdict: Verdict,
    pub because: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Better,
    Trade,
    Worse,
    Same,
}

pub(super) fn answers(comparison: &Comparison) -> Vec<Answer> {
    let settings = &comparison.plan.settings;
    let against = |other: usize| {
        let links = comparison
            .links
            .iter()
            .map(|link| Finding::new(&link.name, &link.rows[0], &link.rows[other]));
        let links: Vec<_> = links.collect();
        Answer {
            question: format!(
                "Is {} better than {}?",
                settings[0].name, settings[other].name
            ),
            answer: overall(&links),
            links,
        }
    };
    (1..settings.len()).map(against).collect()
}

fn overall(links: &[Finding]) -> String {
    let count = |verdict| links.iter().filter(|link| link.verdict == verdict).count();
    let any = |verdict| count(verdict) > 0;
    let lead = match (any(Verdict::Better), any(Verdict::Trade)) {
        (true, false) if !any(Verdict::Worse) => "Yes",
        (true, _) => "It depends on the link",
        (false, true) => "Only at a price",
        (false, false) => "No",
    };
    let tally: Vec<_> = [
        Verdict::Better,
        Verdict::Trade,
        Verdict::Worse,
        Verdict::Same,
    ]
    .into_iter()
    .filter(|&verdict| count(verdict) > 0)
    .map(|verdict| format!("{} on {}", verdict.words(), count(verdict)))
    .collect();
    format!("{lead}: {} of {}.", tally.join(", "), links.len())
}

impl Finding {
    fn new(link: &str, first: &Row, other: &Row) -> Self {
        let (mut gains, mut costs) = (Vec::new(), Vec::new());
        // The buffer is part of the view's age, and would say the same thing again.
        for figure in FIGURES.iter().filter(|figure| figure.key != BUFFER.key) {
            if let Some(difference) = figure.clear_difference(first, other) {
                let words = contrast(figure, first, other);
                if difference < 0.0 {
                    gains.push(words);
                } else {
                    costs.push(words);
                }
            }
        }
        let (verdict, detail) = match (gains.join(", "), costs.join(", ")) {
            (gains, costs) if gains.is_empty() && costs.is_empty() => {
                (Verdict::Same, String::new())
            }
            (gains, costs) if costs.is_empty() => (Verdict::Better, format!(": {gains}")),
            (gains, costs) if gains.is_empty() => (Verdict::Worse, format!(": {costs}")),
            (gains, costs) => (Verdict::Trade, format!(": {gains}; but {costs}")),
        };
        Self {
            link: link.to_owned(),
            verdict,
            because: format!("{}{detail}", verdict.words()),
        }
    }
}

fn contrast(figure: &Figure, first: &Row, other: &Row) -> String {
    let [first, other] = [first, other].map(|row| figure.unit.number(figure.of(row).mean));
    format!(
        "{} {first} against {other}{}",
        figure.heading,
        figure.unit.symbol()
    )
}

impl Verdict {
    fn words(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Trade => "a trade",
            Self::Worse => "worse",
            Self::Same => "no clear difference",
        }
    }
}
