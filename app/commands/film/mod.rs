//! `backswing film`: the same fight on a perfect link and on a bad one, side by side, as a GIF.

mod encoder;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use backswing_arena::draw::{
    Area, Canvas, Color, DrawList, HEIGHT, Point, Style, WIDTH, text_width,
};
use backswing_arena::dungeon::Act;
use backswing_arena::{Arena, Input, Look, Scene, Status};
use backswing_bots::{Bot, Pattern};
use backswing_guest::{Frame, GuestEvent, Pilot};
use backswing_host::HostOptions;
use backswing_netem::{Description, Link, Luck, describe};
use backswing_screen::Screen;
use backswing_shared::{MaxRewind, Span, Step, TICKS_PER_SECOND, Verdict, parse_duration};
use backswing_sim::{Sim, SimGuest};

use crate::options::DEFAULT_SEED;
use crate::process::result_file::ResultFile;
use crate::process::terminal::print;

/// A film of one scene starts at this moment of the match, just before the first wave.
const OPENING: Duration = Duration::from_millis(1600);
/// The filmed guest joins after its friends on any link, and so always starts in the same place.
const JOINS_AT: Duration = Duration::from_millis(100);
/// A match is given up if its cut hasn't begun after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST: Duration = Duration::from_secs(60);
const STEPS_PER_PICTURE: u32 = 3;
/// Before a cut begins, the screen is drawn only often enough to keep its effects up to date.
const STEPS_PER_REHEARSAL: u32 = 15;
const PICTURES_PER_SECOND: u32 = TICKS_PER_SECOND / STEPS_PER_PICTURE;
const CAPTION_HEIGHT: i32 = 26;

pub(crate) const EXAMPLES: &str = "\
Examples:
  backswing film far.gif
  backswing film stalls.gif --link stalls --scene waves --duration 8s --seed 3";

/// What to film.
#[derive(Debug, clap::Args)]
pub struct FilmArgs {
    /// The GIF to write, which must not exist yet
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The link to show beside `none`
    #[arg(long, default_value = "far")]
    link: Link,
    /// The scene to film from its start [default: the dungeon's ferry, and then its boss]
    #[arg(long)]
    scene: Option<Scene>,
    /// How long the film lasts, up to 60s
    #[arg(long, value_name = "T", default_value = "11s", value_parser = length)]
    duration: Duration,
    /// Decides the creatures, the bots and the link's luck
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
}

fn length(text: &str) -> Result<Duration> {
    let length = parse_duration(text)?;
    ensure!(
        !length.is_zero() && length <= LONGEST,
        "a film lasts more than 0s, and at most {LONGEST:?}"
    );
    Ok(length)
}

/// Simulates both fights, and writes the film.
pub fn run(args: FilmArgs) -> Result<()> {
    let file = ResultFile::new(args.file.clone())?;
    let cuts = cuts(args.scene);
    let count = (args.duration.as_secs_f64() * f64::from(PICTURES_PER_SECOND)).ceil() as usize;
    let mut shots = Vec::new();
    for (number, &cut) in cuts.iter().enumerate() {
        let length = (count + number) / cuts.len();
        let left = shoot(&args, cut, length, Link::default())?;
        let right = shoot(&args, cut, length, args.link.clone())?;
        shots.extend(left.into_iter().zip(right));
    }
    let pictures = shots
        .iter()
        .map(|(left, right)| side_by_side([left, right]));
    ensure!(
        pictures.len() > 0,
        "on the link {}, the guest never saw the fight",
        args.link
    );

    let mut gif = Vec::new();
    encoder::write(
        &mut gif,
        [2 * WIDTH as u16, (HEIGHT + CAPTION_HEIGHT) as u16],
        PICTURES_PER_SECOND,
        pictures,
    )?;
    file.write(&gif)?;
    print(&file.path().display().to_string())
}

/// A stretch of one match. It begins with something on the screen,
/// so that both sides show the same.
#[derive(Clone, Copy)]
struct Cut {
    scene: Scene,
    begins: fn(&Frame<Arena>) -> bool,
}

fn cuts(scene: Option<Scene>) -> Vec<Cut> {
    if let Some(scene) = scene {
        let begins =
            |frame: &Frame<Arena>| frame.view.time().since_start().to_duration() >= OPENING;
        return vec![Cut { scene, begins }];
    }
    let ferry = Cut {
        scene: Scene::Dungeon(3),
        begins: |frame| frame.me.ride.is_some(),
    };
    let boss = Cut {
        scene: Scene::Dungeon(4),
        begins: |frame| {
            let is_spitting =
                |look: &Look| matches!(look, Look::Boss(boss) if boss.act == Act::Spitting);
            frame.view.entities_where(is_spitting).next().is_some()
        },
    };
    vec![ferry, boss]
}

/// One picture of one guest's screen, and the words over it.
struct Shot {
    caption: DrawList,
    screen: DrawList,
}

/// Runs the fight with the filmed guest on `link`, until it has `length` pictures.
fn shoot(args: &FilmArgs, cut: Cut, length: usize, link: Link) -> Result<Vec<Shot>> {
    let friend = |pattern| SimGuest::new(Bot::new(pattern, args.seed));
    let shots: Rc<RefCell<Vec<Shot>>> = Rc::default();
    // In the dungeon its friends follow it, since its name is not a bot's. Elsewhere it runs at
    // whatever is nearest, so that its own movement is always on show.
    let (filmed, second_friend) = match cut.scene {
        Scene::Dungeon(_) => (Pattern::Fighter, Pattern::Fighter),
        _ => (Pattern::Attack, Pattern::Dodge),
    };
    let Description { up, down, .. } = describe(&link, Luck::new(args.seed, 0));
    let round_trip: f64 = [up, down]
        .iter()
        .filter_map(|way| way.delay_ms)
        .map(|delay| delay.p50)
        .sum();
    let camera = Camera {
        bot: Bot::new(filmed, args.seed),
        cut,
        title: format!("{link}: {round_trip:.0} ms round trip"),
        title_color: if link.is_impaired() {
            Color::AMBER
        } else {
            Color::LIME
        },
        screen: Screen::default(),
        first_step: None,
        seen_hits: Vec::new(),
        verdicts: Vec::new(),
        shots: Rc::clone(&shots),
    };
    let taken = Rc::clone(&shots);
    Sim::new(Arena::new(cut.scene, args.seed))
        .host(HostOptions::default().max_rewind(MaxRewind::Auto))
        .seed(args.seed)
        .duration(LONGEST_WAIT + args.duration)
        .on_progress(move |_| taken.borrow().len() < length)
        .keep_records(false)
        .guest(friend(Pattern::Fighter))
        .guest(friend(second_friend))
        .guest(
            SimGuest::new(camera)
                .name("filmed")
                .link(link)
                .joins_at(JOINS_AT),
        )
        .run()?;
    let mut shots = shots.take();
    shots.truncate(length);
    Ok(shots)
}

/// A bot whose screen is filmed.
struct Camera {
    bot: Bot,
    cut: Cut,
    title: String,
    title_color: Color,
    screen: Screen,
    first_step: Option<Step>,
    /// The attacks that landed on this screen, by step and number, and what the host made of them.
    seen_hits: Vec<(Step, u32)>,
    verdicts: Vec<Verdict>,
    shots: Rc<RefCell<Vec<Shot>>>,
}

impl Pilot<Arena> for Camera {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        let now = Span::ticks(frame.step.0).to_duration();
        if self.first_step.is_some() || (self.cut.begins)(frame) {
            let screen = self.screen.draw(now, frame);
            let first_step = *self.first_step.get_or_insert(frame.step);
            if frame
                .step
                .since(first_step)
                .is_multiple_of(STEPS_PER_PICTURE)
            {
                self.shots.borrow_mut().push(Shot {
                    caption: self.caption(),
                    screen,
                });
            }
        } else if frame.step.0.is_multiple_of(STEPS_PER_REHEARSAL) {
            self.screen.draw(now, frame);
        }
        self.bot.steer(frame)
    }

    fn notice(&mut self, event: GuestEvent<Status>) {
        self.screen.notice(&event);
        match &event {
            GuestEvent::Attacked(seen)
                if seen.decision.hit().is_some() && self.first_step.is_some() =>
            {
                self.seen_hits.push((seen.step, seen.index));
            }
            GuestEvent::Ruled(ruling)
                if ruling
                    .answers
                    .is_some_and(|index| self.seen_hits.contains(&(ruling.step, index))) =>
            {
                self.verdicts.push(ruling.decision.verdict);
            }
            _ => {}
        }
        self.bot.notice(event);
    }
}

impl Camera {
    fn caption(&self) -> DrawList {
        const LARGE: u8 = 2;
        let mut list = DrawList::default();
        list.fill(Area::new(0, 0, WIDTH, CAPTION_HEIGHT), Color::INK);
        list.text(
            Point::new(12, 5),
            &self.title,
            Style::tinted(self.title_color).zoomed(LARGE),
        );
        let [counted, gone] = [Verdict::Hit, Verdict::Gone].map(|kind| {
            self.verdicts
                .iter()
                .filter(|&&verdict| verdict == kind)
                .count()
        });
        let figures = format!(
            "hits: {counted} counted, {gone} gone, {} denied",
            self.verdicts.len() - counted - gone
        );
        let left = WIDTH - 12 - text_width(&figures) * i32::from(LARGE);
        list.text(
            Point::new(left, 5),
            &figures,
            Style::tinted(Color::BONE).zoomed(LARGE),
        );
        list
    }
}

fn side_by_side(shots: [&Shot; 2]) -> Vec<Color> {
    let paint = |list: &DrawList| {
        let mut canvas = Canvas::default();
        canvas.paint(list);
        canvas
    };
    let bands = [
        (shots.map(|shot| paint(&shot.caption)), CAPTION_HEIGHT),
        (shots.map(|shot| paint(&shot.screen)), HEIGHT),
    ];
    let mut pixels = Vec::new();
    for (panes, height) in &bands {
        for y in 0..*height {
            for pane in panes.iter() {
                pixels.extend_from_slice(pane.bitmap().row(y));
            }
        }
    }
    pixels
}
