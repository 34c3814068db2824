// The dashboard's root component: the masthead, banners, members, the workload table and the side panel.
import type { JSX } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import type { Phrase } from '../../view/format.ts';
import { useFeed, type Feed } from './feed.ts';
import { useKeys } from './keys.ts';
import { Members } from './members.tsx';
import { Panel } from './panel.tsx';
import { Badge, Blank } from './parts.tsx';
import { linkTo, useRoute, type Route } from './route.ts';
import { matching, sorted } from './selection.ts';
import { Table } from './table.tsx';
import { Toolbar } from './toolbar.tsx';

function connectionOf({ isDisconnected, isUnauthorized, outage, workloads }: Feed): Phrase {
  if (isUnauthorized) return { text: 'Token needed', tone: 'bad' };
  if (isDisconnected) return { text: 'Disconnected', tone: 'bad' };
  if (outage !== undefined) return { text: 'Cluster unreachable', tone: 'bad' };
  return workloads ? { text: 'Live', tone: 'good' } : { text: 'Connecting', tone: 'busy' };
}

function Masthead({ feed }: { feed: Feed }): JSX.Element {
  const { scope, members } = feed;
  return (
    <header class="masthead">
      <img src="page.svg" alt="" width="22" height="22" />
      <h1>Spillway</h1>
      <span class="origin">
        {scope?.cluster}
        {members.length > 0 && <small>hub</small>}
        {scope?.namespace && <small>namespace {scope.namespace}</small>}
      </span>
      <span class="keys quiet">
        <kbd>/</kbd> filter <kbd>j</kbd>
        <kbd>k</kbd> move <kbd>Esc</kbd> close
      </span>
      <span role="status" aria-label="Connection">
        <Badge {...connectionOf(feed)} />
      </span>
    </header>
  );
}

function Banners({ feed }: { feed: Feed }): JSX.Element {
  const { isDisconnected, isUnauthorized, outage, warnings, workloads } = feed;
  const meanwhile = workloads?.size ? 'This is what was last known. Trying again…' : 'Trying again…';
  return (
    <div role="alert">
      {isUnauthorized && !!workloads?.size && (
        <p class="banner is-bad">
          <strong>The dashboard was restarted, and has a new token.</strong> This is what was last known. Open
          the address that <code>spillway dashboard</code> printed, and this page catches up too.
        </p>
      )}
      {isDisconnected && !isUnauthorized && (
        <p class="banner is-bad">
          <strong>The dashboard's server does not answer.</strong> Is <code>spillway dashboard</code> still
          running? {meanwhile}
        </p>
      )}
      {!isDisconnected && outage !== undefined && (
        <p class="banner is-bad">
          <strong>Cannot reach the cluster:</strong> {outage}. {meanwhile}
        </p>
      )}
      {warnings.map((warning) => (
        <p class="banner is-busy">{warning}</p>
      ))}
    </div>
  );
}

function EmptyState({ feed, route }: { feed: Feed; route: Route }): JSX.Element {
  const { workloads, isDisconnected, outage, scope } = feed;
  if (workloads?.size)
    return (
      <Blank title="Nothing matches">
        <a href={linkTo({ sort: route.sort })}>Clear the filters</a>
      </Blank>
    );
  if (feed.isUnauthorized)
    return (
      <Blank title="This page needs a token">
        Open the address that <code>spillway dashboard</code> printed, with its <code>?token=</code> part.
        Links then work in this browser until the command ends.
      </Blank>
    );
  if (isDisconnected || outage !== undefined)
    return <Blank title="Nothing to show yet">This page fills in by itself once there is an answer.</Blank>;
  if (!workloads) return <Blank title="Loading…">Waiting for the cluster.</Blank>;
  return (
    <Blank title={scope?.namespace ? `No workloads in namespace ${scope.namespace}` : 'No workloads yet'}>
      Flink, Kafka and Spark resources appear here as soon as you apply them.
    </Blank>
  );
}

export function App(): JSX.Element {
  const feed = useFeed();
  const [route, navigate] = useRoute();
  const { workloads, members, isDisconnected, outage } = feed;
  const all = useMemo(() => sorted(workloads?.values() ?? [], route.sort), [workloads, route.sort]);
  const matches = matching(all, route);
  const rows = matches.filter(({ health }) => !route.health || health === route.health);
  useKeys(rows, route, navigate);
  const title = [route.selected?.split('/').at(-1), feed.scope?.cluster, 'Spillway']
    .filter(Boolean)
    .join(' · ');
  useEffect(() => void (document.title = title), [title]);

  const isHub = members.length > 0 || all.some(({ placement }) => placement);
  const isKnown = workloads && (outage === undefined || workloads.size > 0);
  const isStale = all.length + members.length > 0 && (isDisconnected || outage !== undefined);
  return (
    <>
      <Masthead feed={feed} />
      <Banners feed={feed} />
      <div class={isStale ? 'columns stale' : 'columns'}>
        <main>
          {members.length > 0 && <Members members={members} workloads={all} route={route} />}
          {all.length > 0 && <Toolbar all={all} matches={matches} route={route} navigate={navigate} />}
          {rows.length > 0 ? (
            <Table rows={rows} route={route} isHub={isHub} />
          ) : (
            <EmptyState feed={feed} route={route} />
          )}
        </main>
        {route.selected && isKnown && (
          <Panel key={route.selected} id={route.selected} whole={feed} route={route} />
        )}
      </div>
    </>
  );
}
