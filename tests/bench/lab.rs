//! The lab in a real browser: how soon a change of setting shows its result.

use anyhow::{Context, ensure};
use clap::Args;
use serde::Deserialize;

use crate::process::print_load;
use crate::suite::browser::{Browser, built_page};
use crate::suite::process::wait_until;
use crate::{print, print_table};

const CHANGES: usize = 15;
const MOST_MS: f64 = 300.0;
const MOST_BYTES: u64 = 4_000_000;

/// Each lesson's main control, and the values that it is given in turn.
const LESSONS: [(&str, &str, [&str; 3]); 8] = [
    ("dodge", "round_trip", ["100", "200", "300"]),
    ("swing", "round_trip", ["100", "200", "300"]),
    ("buffer", "jitter", ["20", "40", "60"]),
    ("lost-packet", "round_trip", ["200", "300", "100"]),
    ("duels", "duel", ["1", "2", "3"]),
    ("door", "round_trip", ["100", "200", "300"]),
    ("arrow", "round_trip", ["100", "200", "300"]),
    ("narrow", "downlink", ["20", "48", "28"]),
];

/// Works a control, and counts frames until one has been painted with the result.
const TIME_A_CHANGE: &str = r#"async (control, value) => {
    const nextFrame = () => new Promise(requestAnimationFrame).then(() => performance.now());
    const [start, before] = [await nextFrame(), location.hash];
    control.value = value;
    control.dispatchEvent(new Event(control.type === "range" ? "input" : "change"));
    let [last, longest, isShown] = [start, 0, false];
    while (!isShown) {
        const wasAnswered = stage.ariaBusy !== "true";
        const now = await nextFrame();
        [last, longest, isShown] = [now, Math.max(longest, now - last), wasAnswered];
    }
    return { took: last - start, longest_frame: longest, has_changed: location.hash !== before };
}"#;

#[derive(Args)]
pub struct Flags {
    /// Measure a running `backswing lab`, in place of lab.html
    #[arg(long)]
    url: Option<String>,
}

/// In milliseconds.
#[derive(Deserialize)]
struct Change {
    took: f64,
    longest_frame: f64,
    has_changed: bool,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    print_load();
    let page = flags.url.clone().unwrap_or_else(|| built_page("lab"));
    let browser = Browser::start();
    browser.use_screen(1366, 650, false);
    browser.open(&page);
    wait_for_a_run(&browser);

    let (mut rows, mut slowest_median) = (Vec::new(), 0.0_f64);
    for (lesson, control, values) in LESSONS {
        browser.click(&format!("#tab-{lesson}"));
        wait_for_a_run(&browser);
        // As a visitor would, who has watched it through.
        browser.click("#forward");
        let (mut times, mut longest_frame) = (Vec::new(), 0.0_f64);
        for value in values.iter().cycle().take(CHANGES) {
            let call = format!("({TIME_A_CHANGE})(window['set-{control}'], '{value}')");
            let change: Change = serde_json::from_value(browser.eval(&call))?;
            ensure!(change.has_changed, "{}", browser.text("#problem"));
            times.push(change.took);
            longest_frame = longest_frame.max(change.longest_frame);
        }
        times.sort_by(f64::total_cmp);
        let (median, worst) = (times[CHANGES / 2], times[CHANGES - 1]);
        slowest_median = slowest_median.max(median);
        let [median, worst, frame] = [median, worst, longest_frame].map(|ms| format!("{ms:.0}"));
        rows.push([lesson.to_owned(), median, worst, frame]);
    }
    let header = ["Lesson", "Median, ms", "Worst, ms", "Longest frame, ms"];
    print_table(header, rows);

    if let Some(path) = page.strip_prefix("file://") {
        let bytes = std::fs::metadata(path).context("lab.html has gone")?.len();
        print(format!("lab.html is {:.2} MB.", bytes as f64 / 1e6));
        ensure!(bytes < MOST_BYTES, "lab.html is too large");
    }
    ensure!(
        slowest_median <= MOST_MS,
        "a lesson's median is over {MOST_MS} ms"
    );
    Ok(())
}

fn wait_for_a_run(browser: &Browser) {
    wait_until("the page shows a run", || {
        browser.eval("stage.ariaBusy === 'false' && stage.checkVisibility()") == true
    });
}
