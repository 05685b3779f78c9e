//! Reading the few values that we need from a router's XML.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;

use crate::{MappingError, MappingProtocol::Upnp};

/// Each element's name without its prefix, and its own text, in the order in which they end.
pub(super) struct Values(Vec<(String, String)>);

impl Values {
    /// It expands no entity but XML's own five, so it is never much larger than `document`.
    pub fn read(document: &str) -> Result<Self, MappingError> {
        let mut reader = Reader::from_str(document);
        reader.config_mut().expand_empty_elements = true;
        let mut values = Vec::new();
        let mut text = String::new();
        loop {
            let event = reader.read_event();
            match event.map_err(|_| MappingError::bad_answer(Upnp, "it is not XML"))? {
                Event::Start(_) => text.clear(),
                Event::Text(piece) => text += &String::from_utf8_lossy(&piece),
                Event::GeneralRef(name) => {
                    text += resolve_xml_entity(&String::from_utf8_lossy(&name)).unwrap_or_default();
                }
                Event::End(tag) => {
                    let name = String::from_utf8_lossy(tag.local_name().into_inner()).into_owned();
                    values.push((name, text.trim().to_owned()));
                    text.clear();
                }
                Event::Eof => return Ok(Self(values)),
                _ => {}
            }
        }
    }

    pub fn first(&self, name: &str) -> Option<&str> {
        value_of(&self.0, name)
    }

    /// The type and the control URL of each service in a description.
    pub fn services(&self) -> impl Iterator<Item = (&str, &str)> {
        let services = self.0.split(|(name, _)| name == "service");
        services.filter_map(|values| {
            Some((
                value_of(values, "serviceType")?,
                value_of(values, "controlURL")?,
            ))
        })
    }
}

fn value_of<'a>(values: &'a [(String, String)], wanted: &str) -> Option<&'a str> {
    let (_, text) = values.iter().find(|(name, _)| name == wanted)?;
    Some(text)
}
