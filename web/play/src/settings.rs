//! What the query of the page's address chooses, as in `play.html?scene=waves&link=lossy`.

use std::fmt::Display;
use std::str::FromStr;

use backswing_arena::Scene;
use backswing_guest::GuestOptions;
use backswing_host::HostOptions;
use backswing_netem::Link;
use backswing_shared::internal::test_switches::{Technique, Techniques};
use backswing_shared::{MaxRewind, Playout, Prediction};

/// Each is named as its flag is.
pub struct Settings {
    /// All of the player's netcode settings, the playout and the prediction included.
    pub guest: GuestOptions,
    /// The player's simulated link, if one was named.
    pub link: Option<Link>,
    /// If it was named. Otherwise the host's tuning decides.
    pub playout: Option<Playout>,
    /// Where to draw the player.
    pub prediction: Prediction,
    /// For the demo's host.
    pub host: HostOptions,
    /// What the demo plays.
    pub scene: Scene,
    /// Whether to note when each frame and step is made, for the benchmark.
    pub timings: bool,
}

impl FromStr for Settings {
    type Err = String;

    /// A name that it doesn't know is passed over, since sites add their own to a shared link.
    fn from_str(query: &str) -> Result<Self, String> {
        let mut guest = GuestOptions::default().name("player");
        let mut host = HostOptions::default().max_rewind(MaxRewind::Auto);
        let (mut link, mut playout, mut prediction) = (None, None, Prediction::default());
        let (mut scene, mut timings) = (Scene::Dungeon(1), false);
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            let value = value.trim();
            match &*name {
                "timings" => timings = true,
                _ if value.is_empty() => {}
                "name" => guest = guest.name(value),
                "link" => link = Some(named(&name, Link::parse_without_files(value))?),
                "playout" => playout = Some(named(&name, value.parse())?),
                "prediction" => prediction = named(&name, value.parse())?,
                "inputs" => guest = guest.inputs(named(&name, value.parse())?),
                "smoothing" => guest = guest.simulated(named(&name, smoothing(value))?),
                "scene" => scene = named(&name, value.parse())?,
                "tuning" => host = host.tuning(named(&name, value.parse())?),
                "max-rewind" => host = host.max_rewind(named(&name, value.parse())?),
                _ => {}
            }
        }
        if let Some(playout) = playout {
            guest = guest.playout(playout);
        }
        Ok(Self {
            guest: guest.prediction(prediction),
            link,
            playout,
            prediction,
            host,
            scene,
            timings,
        })
    }
}

fn smoothing(value: &str) -> Result<Techniques, String> {
    match value {
        "on" => Ok(Techniques::default()),
        "off" => Ok(Techniques::default().without(Technique::ErrorSmoothing)),
        _ => Err(format!("{value:?} is not on or off")),
    }
}

fn named<T>(name: &str, parsed: Result<T, impl Display>) -> Result<T, String> {
    parsed.map_err(|error| format!("{name}: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_read_as_flags_are_and_a_wrong_value_is_named() {
        let query = "scene=swarm%3A9&link=far%2Closs%3D5%25&playout=&utm_source=chat";
        let settings: Settings = query.parse().unwrap();
        assert_eq!(settings.scene, Scene::Swarm(9));
        assert_eq!(settings.link.unwrap().to_string(), "far,loss=5%");
        assert_eq!(settings.playout, None);

        for name in ["link", "inputs", "smoothing", "scene", "max-rewind"] {
            let error = format!("{name}=what").parse::<Settings>().err().unwrap();
            assert!(error.starts_with(name) && error.contains("what"), "{error}");
        }
    }
}
