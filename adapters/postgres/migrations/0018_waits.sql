-- What an attempt waits for, unless that is a person or another Task's result, and the earliest deadline of that.
ALTER TABLE perdure.attempts ADD waits_for text, ADD waits_until timestamptz;

-- `has_waited` says that an attempt has had `waits_for`. `clock_offset` is the time that a test has let pass.
ALTER TABLE perdure.missions
    ADD has_waited boolean NOT NULL DEFAULT false,
    ADD clock_offset interval NOT NULL DEFAULT '0';
