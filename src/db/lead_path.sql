SELECT pg_catalog.set_config('search_path',
                             pg_catalog.rtrim(pg_catalog.concat($1::pg_catalog.text, ', ',
                                                                pg_catalog.current_setting('search_path')), ', '),
                             true)
