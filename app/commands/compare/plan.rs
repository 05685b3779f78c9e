//! From the flags to the matches that will be played.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use backswing_arena::Scene;
use backswing_bots::Pattern;
use backswing_netem::Link;
use clap::{Args, Command, FromArgMatches};

use super::CompareArgs;
use crate::options::{BotSpec, DEFAULT_SEED, GuestFlags, HostFlags};
use crate::process::terminal::WrongCall;

const USUAL_QUESTION: &str = "playout=adaptive,fixed:100ms";

/// Nothing that a player does can change its creatures' paths,
/// so every setting draws the same ones.
const USUAL_SCENE: Scene = Scene::Swarm(32);

/// More than these make no table that anyone could read.
pub(super) const MAX_SETTINGS: usize = 12;
const MAX_LINKS: usize = 32;

const SHORTEST_MATCH: Duration = Duration::from_secs(1);

/// One match for each setting and seed, with one bot on each link.
pub(super) struct Plan {
    pub settings: Vec<Setting>,
    pub bots: Vec<BotSpec>,
    pub host_link: Option<Link>,
    pub seeds: Vec<u64>,
    pub duration: Duration,
    /// The options that every setting has, as flags.
    pub common: String,
}

pub(super) struct Setting {
    pub name: String,
    pub flags: OptionFlags,
}

impl Plan {
    pub fn new(flags: &CompareArgs) -> Result<Self, WrongCall> {
        if flags.links.len() > MAX_LINKS {
            return Err(WrongCall(format!(
                "{} links are too many; the limit is {MAX_LINKS}",
                flags.links.len()
            )));
        }
        if flags.duration < SHORTEST_MATCH {
            return Err(WrongCall("--duration must be at least 1s".to_owned()));
        }
        let choices = combinations(&flags.settings, &flags.vary)?;
        let script = if let Pattern::Script(script) = &flags.bot {
            Some(script)
        } else {
            None
        };

        let mut common = flags.common.clone();
        let first_seed = common
            .host
            .seed
            .take()
            .or(script.and_then(|script| script.seed))
            .unwrap_or(DEFAULT_SEED);
        let usual_scene = script
            .and_then(|script| script.scene)
            .unwrap_or(USUAL_SCENE);
        if !choices.iter().any(|choices| choices.sets("scene")) {
            common.host.scene.get_or_insert(usual_scene);
        }
        let settings = choices.iter().map(|choices| {
            let mut flags = common
                .with(choices)
                .map_err(|cause| WrongCall(format!("in {choices}: {cause}")))?;
            flags.host.scene.get_or_insert(usual_scene);
            Ok(Setting {
                name: choices.to_string(),
                flags,
            })
        });
        let bots = flags.links.iter().map(|link| BotSpec {
            text: link.to_string(),
            pattern: flags.bot.clone(),
            link: link.clone(),
        });
        Ok(Self {
            settings: settings.collect::<Result<_, _>>()?,
            bots: bots.collect(),
            host_link: flags.shared.host_link.clone(),
            seeds: (0..flags.seeds.into())
                .map(|n| first_seed.wrapping_add(n))
                .collect(),
            duration: flags.duration,
            common: common.arguments().join(" "),
        })
    }

    /// What was played, in a sentence.
    pub fn description(&self) -> String {
        let seeds = match self.seeds[..] {
            [first, .., last] => format!("each of the seeds {first} to {last}"),
            _ => format!("seed {}", self.seeds[0]),
        };
        let common = if self.common.is_empty() {
            String::new()
        } else {
            format!(", with {}", self.common)
        };
        let host_link = match &self.host_link {
            Some(link) => format!(" All shared the host's link, {link}."),
            None => String::new(),
        };
        format!(
            "One bot on each link played {} s for {seeds}{common}.{host_link}",
            self.duration.as_secs_f64()
        )
    }
}

/// Each `--setting` with each combination of the `--vary` values.
fn combinations(settings: &[Choices], vary: &[Variation]) -> Result<Vec<Choices>, WrongCall> {
    if settings.is_empty() && vary.is_empty() {
        return combinations(&[], &[USUAL_QUESTION.parse().map_err(WrongCall)?]);
    }
    let count = vary.iter().fold(settings.len().max(1), |count, vary| {
        count.saturating_mul(vary.values.len())
    });
    if !(2..=MAX_SETTINGS).contains(&count) {
        return Err(WrongCall(format!(
            "a comparison takes 2 to {MAX_SETTINGS} settings, and that makes {count}"
        )));
    }
    let mut so_far = if settings.is_empty() {
        vec![Choices::default()]
    } else {
        settings.to_vec()
    };
    for Variation { option, values } in vary {
        so_far = so_far
            .iter()
            .flat_map(|choices| values.iter().map(|value| choices.and(option, value)))
            .collect();
    }
    Ok(so_far)
}

const SCENE_HELP: &str = "waves, dummy, post, swarm:N, field:N, dodge or duel [default: swarm:32]";

/// Every option that a comparison can vary, by the definitions that the other commands use.
#[derive(Args, Clone)]
#[command(mut_arg("scene", |scene| scene.help(SCENE_HELP)))]
pub(super) struct OptionFlags {
    #[command(flatten)]
    pub host: HostFlags,
    #[command(flatten)]
    pub guest: GuestFlags,
}

impl OptionFlags {
    fn parser() -> Command {
        Self::augment_args(Command::new("setting").no_binary_name(true))
    }

    fn arguments(&self) -> Vec<String> {
        let arguments = [self.host.arguments(), self.guest.arguments()].concat();
        arguments
            .iter()
            .map(|argument| argument.to_string_lossy().into_owned())
            .collect()
    }

    fn with(&self, choices: &Choices) -> Result<Self, String> {
        let mut arguments = self.arguments();
        for (option, value) in &choices.0 {
            let flag = format!("--{option}=");
            if arguments.iter().any(|earlier| earlier.starts_with(&flag)) {
                return Err(format!(
                    "{option} is set twice; name what varies with --vary or --setting alone"
                ));
            }
            arguments.push(flag + value);
        }
        let parsed = Self::parser().try_get_matches_from(arguments);
        parsed
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|error| {
                // The rest of clap's message is advice about a command that the user never typed.
                error
                    .to_string()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned()
            })
    }
}

/// `OPTION=A,OPTION=B`: what makes one setting.
#[derive(Clone, Default)]
pub(super) struct Choices(Vec<(String, String)>);

impl Choices {
    fn and(&self, option: &str, value: &str) -> Self {
        Self(
            self.0
                .iter()
                .cloned()
                .chain([(option.to_owned(), value.to_owned())])
                .collect(),
        )
    }

    fn sets(&self, wanted: &str) -> bool {
        self.0.iter().any(|(option, _)| option == wanted)
    }
}

impl FromStr for Choices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',')
            .try_fold(Self::default(), |choices, choice| {
                let (option, value) = split_option(choice, "tuning=sharp,snapshot-rate=30")?;
                Ok(choices.and(option, value))
            })
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choices: Vec<_> = self
            .0
            .iter()
            .map(|(option, value)| format!("{option}={value}"))
            .collect();
        f.write_str(&choices.join(","))
    }
}

/// `OPTION=A,B`: one option, and the values to try.
#[derive(Clone)]
pub(super) struct Variation {
    option: String,
    values: Vec<String>,
}

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (option, values) = split_option(text, USUAL_QUESTION)?;
        Ok(Self {
            option: option.to_owned(),
            values: values.split(',').map(|value| value.trim().into()).collect(),
        })
    }
}

fn split_option<'a>(text: &'a str, example: &str) -> Result<(&'a str, &'a str), String> {
    let (option, value) = text
        .split_once('=')
        .ok_or_else(|| format!("expected something like {example}"))?;
    let parser = OptionFlags::parser();
    let options: Vec<_> = parser
        .get_arguments()
        .filter_map(clap::Arg::get_long)
        .filter(|&option| option != "seed")
        .collect();
    match option.trim() {
        "seed" => Err(
            "every setting plays the same seeds; choose them with --seed and --seeds".to_owned(),
        ),
        "link" => {
            Err("every setting plays on the same links; repeat --link to choose them".to_owned())
        }
        option if options.contains(&option) => Ok((option, value.trim())),
        option => Err(format!("{option:?} is not one of {}", options.join(", "))),
    }
}
