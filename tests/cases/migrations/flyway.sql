set lock_timeout to '3s';
create schema if not exists audit;
create table audit.log (id bigint generated always as identity, at timestamptz not null default now(), row jsonb);

create or replace function audit.record() returns trigger language plpgsql as $fn$
begin
    insert into audit.log (row) values (to_jsonb(new)); -- not a statement of the script; nor is this
    return new;
end $fn$;

create trigger audited after insert or update of status on orders for each row execute procedure audit.record();
grant usage on schema audit to public;
alter table orders
    add constraint total_is_positive check (total > 0) not valid,
    add column token text default md5(random()::text);
alter table orders validate constraint total_is_positive;
comment on column orders.token is 'Shown in links; never reused';
