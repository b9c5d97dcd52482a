-- The input tokens that a provider wrote to its cache, which may have a price of their own.
ALTER TABLE perdure.missions ADD COLUMN cache_write_tokens bigint NOT NULL DEFAULT 0;
ALTER TABLE perdure.model_calls ADD COLUMN cache_write_tokens integer NOT NULL DEFAULT 0;
