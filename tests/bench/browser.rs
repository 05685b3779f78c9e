//! `play.html` in a real browser: how soon and how fast it draws, and how it fares beside a native
//! guest.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use backswing_arena::{Arena, Input, Scene};
use backswing_guest::{Frame, GuestOptions, GuestThread};
use backswing_host::internal::Probe;
use backswing_host::{Happening, HostEvent, HostOptions, HostThread};
use backswing_netem::{Link, Relay, RelayOptions};
use backswing_shared::internal::io::date;
use backswing_shared::internal::test_switches::Techniques;
use backswing_shared::{Id, InputScheme, MaxRewind, Span};
use clap::Args;

use crate::process::{any_port, print_load};
use crate::suite::browser::{Browser, built_page};
use crate::suite::process::wait_until;
use crate::{print, print_table};

const OPENINGS: usize = 5;
/// The buffer has settled by then.
const WARM_UP: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Flags {
    /// The links to compare on [default: every preset]
    #[arg(value_name = "LINK")]
    links: Vec<Link>,
    /// Use Firefox in place of Chromium
    #[arg(long)]
    firefox: bool,
    /// How both guests send their steps; give several to compare them
    #[arg(long, default_value = "dual", value_delimiter = ',')]
    inputs: Vec<InputScheme>,
    /// How long to measure on each link; 0 leaves the links out
    #[arg(long, default_value_t = 20)]
    seconds: u64,
}

/// Times are dates in milliseconds, since that is the one clock that a page and the host share.
#[derive(Default)]
struct Timings {
    /// When each was drawn, and the host's time that it showed.
    frames: Vec<(f64, f64)>,
    /// When each was made, and its number.
    steps: Vec<(f64, u32)>,
}

/// What the host has seen.
#[derive(Default)]
struct Arrivals {
    players: BTreeMap<String, Id>,
    /// When the first copy of each step came, in the host's time.
    steps: BTreeMap<(Id, u32), f64>,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    print_load();
    let browser = if flags.firefox {
        Browser::firefox()
    } else {
        Browser::start()
    };
    drawing(&browser)?;

    let mut links = flags.links.clone();
    if links.is_empty() {
        links = Result::from_iter(Link::PRESETS.iter().map(|preset| preset.parse()))?;
    }
    let mut rows = Vec::new();
    for link in links.iter().filter(|_| flags.seconds > 0) {
        for &inputs in &flags.inputs {
            let length = Duration::from_secs(flags.seconds);
            let [page, native] = side_by_side(&browser, link, inputs, length)?;
            let ([a, b, c], [x, y, z]) = (page, native);
            rows.push([link.to_string(), inputs.to_string(), a, x, b, y, c, z]);
        }
    }
    let header = [
        "Link",
        "Inputs",
        "View age, ms: browser",
        "native",
        "Input delay p50, ms: browser",
        "native",
        "p99, ms: browser",
        "native",
    ];
    print_table(header, rows);
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    print(format!("Load averages after the run: {}", load.trim()));
    Ok(())
}

fn drawing(browser: &Browser) -> anyhow::Result<()> {
    let host = HostThread::builder(Arena::new(Scene::Swarm(256), 1))
        .web(true)
        .spawn()?;
    let invite = host.web_invite().context("no invite")?;
    let page = built_page("play");
    let mut first_frames = Vec::new();
    for _ in 0..OPENINGS {
        browser.open("about:blank");
        browser.open(&format!("{page}?timings#{invite}"));
        first_frames.push(wait_for_first_frame(browser)?);
    }
    std::thread::sleep(Duration::from_secs(10));
    let draws: Vec<f64> = serde_json::from_value(browser.eval("timings.draws"))?;
    browser.open("about:blank");

    let bytes = std::fs::metadata(page.trim_start_matches("file://"))?.len();
    let row = |what: &str, figure: String| [what.to_owned(), figure];
    let spread = |times: &[f64], high| {
        let [median, high] = [50, high].map(|percent| percentile(times, percent));
        format!("{median:.1}, {high:.1}")
    };
    let rows = [
        row("The file, MB", format!("{:.2}", bytes as f64 / 1e6)),
        row(
            "From opening the link to the first frame, ms: median, worst",
            spread(&first_frames, 100),
        ),
        row(
            "Drawing a frame with 256 creatures, ms: median, p99",
            spread(&draws, 99),
        ),
    ];
    print_table(["play.html", "Figure"], rows);
    Ok(())
}

/// In milliseconds from the start of the navigation.
fn wait_for_first_frame(browser: &Browser) -> anyhow::Result<f64> {
    let first_frame = || browser.eval("globalThis.timings?.firstFrame").as_f64();
    wait_until("the page has joined or given up", || {
        first_frame().is_some() || browser.eval("document.body.dataset.state") == "ended"
    });
    first_frame().with_context(|| browser.text("#notice"))
}

/// One match, with each guest on its own copy of `link`. It gives the browser's figures, and then
/// the native guest's.
fn side_by_side(
    browser: &Browser,
    link: &Link,
    inputs: InputScheme,
    length: Duration,
) -> anyhow::Result<[[String; 3]; 2]> {
    let options = HostOptions::default()
        .max_rewind(MaxRewind::Auto)
        .simulated(Techniques::default());
    let host = HostThread::builder(Arena::new(Scene::Swarm(32), 1))
        .options(options)
        .web(true)
        .spawn()?;
    let server: SocketAddr = host.invite().address().to_string().parse()?;
    let relay = Relay::start(RelayOptions::new(any_port(), server, link.clone()))?;

    let invite = host
        .web_invite()
        .context("no invite")?
        .at(relay.local_addr());
    let page = built_page("play");
    browser.open(&format!(
        "{page}?timings&name=browser&inputs={inputs}#{invite}"
    ));
    wait_for_first_frame(browser)?;
    let (made, native_steps) = mpsc::channel();
    let native = GuestThread::builder(&host.invite().at(relay.local_addr()))
        .options(GuestOptions::default().name("native").inputs(inputs))
        .pilot(move |frame: &Frame<Arena>| {
            made.send((date_ms(), frame.step.0)).ok();
            Input::default()
        })
        .spawn()?;

    let (mut timings, mut arrivals) = (Timings::default(), Arrivals::default());
    let (started, from) = (Instant::now(), date_ms() + WARM_UP.as_secs_f64() * 1e3);
    let period = from..from + length.as_secs_f64() * 1e3;
    // A tick is never early, so the earliest that one is seen to run gives the host's start.
    let (ticked, ticks) = mpsc::channel();
    // The last two seconds are for the last steps to arrive in.
    while started.elapsed() < WARM_UP + length + Duration::from_secs(2) {
        if let Some(frame) = native.frame() {
            timings.frames.push((date_ms(), frame.view.time().as_ms()));
        }
        while let Some(event) = host.poll_event() {
            arrivals.note(event);
        }
        let ticked = ticked.clone();
        host.between_ticks(move |host| {
            ticked.send(date_ms() - host.tick().time().as_ms()).ok();
        });
        std::thread::sleep(Span::TICK.to_duration());
    }
    let host_start = ticks.try_iter().fold(f64::INFINITY, f64::min);
    timings.steps = native_steps.try_iter().collect();
    let page_timings = Timings::of_page(browser)?;
    browser.open("about:blank");

    let figures = |name: &str, timings: &Timings| {
        let player = *arrivals.players.get(name).context("a guest didn't join")?;
        let frames = timings.frames.iter().filter(|(at, _)| period.contains(at));
        let ages = Vec::from_iter(frames.map(|(at, view)| at - host_start - view));
        let mut delays = Vec::new();
        for &(made, step) in timings.steps.iter().filter(|(at, _)| period.contains(at)) {
            // A step that never came is the latest of all.
            let arrived = arrivals.steps.get(&(player, step));
            delays.push(arrived.map_or(f64::INFINITY, |at| host_start + at - made));
        }
        ensure!(!ages.is_empty() && !delays.is_empty(), "{name} didn't play");
        let view_age = ages.iter().sum::<f64>() / ages.len() as f64;
        let figures = [view_age, percentile(&delays, 50), percentile(&delays, 99)];
        Ok(figures.map(|figure| format!("{figure:.0}")))
    };
    Ok([
        figures("browser", &page_timings)?,
        figures("native", &timings)?,
    ])
}

impl Timings {
    fn of_page(browser: &Browser) -> anyhow::Result<Self> {
        // The date is in whole milliseconds, so the greatest difference is the truest.
        let start = browser.eval(
            "Math.max(...Array.from({ length: 50000 }, () => Date.now() - performance.now()))",
        );
        let start = start.as_f64().context("no date")?;
        let pairs = |what: &str| -> anyhow::Result<Vec<(f64, f64)>> {
            let numbers: Vec<f64> = serde_json::from_value(browser.eval(what))?;
            Ok(Vec::from_iter(
                numbers.chunks(2).map(|it| (start + it[0], it[1])),
            ))
        };
        let steps = pairs("timings.steps()")?.into_iter();
        Ok(Self {
            frames: pairs("timings.frames()")?,
            steps: steps.map(|(at, step)| (at, step as u32)).collect(),
        })
    }
}

impl Arrivals {
    fn note(&mut self, event: HostEvent) {
        match event {
            HostEvent::Noticed(notice) => {
                if let (Happening::Joined { player, .. }, Some(name)) = (notice.what, notice.guest)
                {
                    self.players.insert(name, player);
                }
            }
            HostEvent::Probe(Probe::Arrived {
                player, step, at, ..
            }) => {
                self.steps.entry((player, step.0)).or_insert(at.as_ms());
            }
            _ => {}
        }
    }
}

fn date_ms() -> f64 {
    date().as_secs_f64() * 1e3
}

fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted
        .get(rank.saturating_sub(1))
        .copied()
        .unwrap_or(f64::NAN)
}
