-- The inbox lists an org's open Interactions, oldest first. For one that was closed before this, `asked_at` is later
-- than the truth.
ALTER TABLE perdure.interactions ADD asked_at timestamptz NOT NULL DEFAULT now();
UPDATE perdure.interactions i SET asked_at = coalesce((
    SELECT max(e.time) FROM perdure.events e
    WHERE (e.org, e.mission) = (i.org, i.mission)
    AND CASE WHEN e.type = 'interaction.opened' THEN e.data ->> 'interaction' = i.id END), asked_at)
WHERE status = 'open';
CREATE INDEX unanswered_interactions ON perdure.interactions (org, asked_at, mission, id)
    WHERE status = 'open' AND answered IS NULL;
CREATE INDEX unapplied_answers ON perdure.interactions (org, mission) WHERE status = 'open' AND answered IS NOT NULL;
