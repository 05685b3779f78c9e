//! The first stage of drawing: what a guest knows becomes a list of sprites, from back to front.

use backswing_shared::Entity;

use super::{Area, Camera, DrawList, Frame, bodies, dungeon, hud, scenery};
use crate::Look;

/// More pillars than this are left undrawn, so that no level makes a frame slow.
const MOST_PILLARS: usize = 64;

enum Standing<'a> {
    Pillar(Area),
    Body(&'a Entity<Look>),
}

impl Frame<'_> {
    /// The whole picture: the fight, and the health and score over it.
    pub fn draw(&self) -> DrawList {
        let mut list = self.draw_fight();
        hud::draw(&mut list, self);
        list
    }

    /// The room and all that is in it.
    pub fn draw_fight(&self) -> DrawList {
        let (mut list, camera) = (DrawList::default(), self.camera());
        list.in_world(camera, |list| self.draw_world(list, camera));
        list
    }

    /// Gives the footprints of the pillars that stand on it.
    fn draw_ground(&self, list: &mut DrawList, camera: Camera) -> Vec<Area> {
        let scene = self.level.scene;
        if let Some(depth) = scene.depth() {
            return dungeon::tiles::draw(list, depth, camera, self.effects.now_ms());
        }
        if scene.is_large() {
            scenery::plain(list, scene.bounds(), camera);
        } else {
            scenery::room(list, self.effects.now());
        }
        let pillars = self.level.pillars.iter().take(MOST_PILLARS);
        pillars
            .filter_map(|&pillar| scenery::footprint(pillar, camera))
            .collect()
    }

    /// The camera that follows the viewer.
    pub fn camera(&self) -> Camera {
        let me = self.entities.iter().find(|entity| self.is_me(entity.id));
        me.map_or_else(Camera::default, |me| Camera::following(self.level, me.pos))
    }

    /// Adds all that `camera` shows, in the world's pixels.
    pub fn draw_world(&self, list: &mut DrawList, camera: Camera) {
        let mut standing = Vec::new();
        for pillar in self.draw_ground(list, camera) {
            scenery::pillar_shadow(list, pillar);
            standing.push((pillar.bottom(), Standing::Pillar(pillar)));
        }
        for entity in self.entities {
            if let Look::Thing(thing) = entity.look {
                dungeon::things::draw_flat(list, entity, thing);
            }
        }
        self.effects.draw_on_floor(list, self.entities, camera);
        for entity in self.entities {
            bodies::draw_on_floor(list, self, entity);
            if !entity.look.is_bullet() {
                standing.push((bodies::feet(entity).y, Standing::Body(entity)));
            }
        }

        // Whatever stands nearer the bottom of the screen hides what stands behind it.
        standing.sort_by_key(|&(depth, _)| depth);
        let ms = self.effects.now_ms();
        for (_, thing) in standing {
            match thing {
                Standing::Pillar(pillar) => scenery::pillar(list, pillar, ms),
                Standing::Body(entity) => bodies::draw(list, self, entity),
            }
        }

        for entity in self.entities {
            bodies::draw_label(list, self, entity);
        }
        self.effects.draw_in_air(list, self.entities, camera);
        // Nothing may hide what has to be dodged.
        for entity in self.entities {
            if entity.look.is_bullet() {
                bodies::draw(list, self, entity);
            }
        }
    }
}
