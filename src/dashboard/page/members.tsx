// The cards that show a hub's member clusters.
import type { JSX } from 'preact';
import type { MemberSummary, WorkloadSummary } from '../../contracts/report.ts';
import { fraction, HEALTH_TONES, isOn, memberPhrase, plural } from '../../view/format.ts';
import { Badge } from './parts.tsx';
import { linkTo, type Route } from './route.ts';
import { countsOf } from './selection.ts';

const ENGINES = ['Flink', 'Kafka', 'Spark'];

function Card({
  member,
  workloads,
  route,
}: {
  member: MemberSummary;
  workloads: WorkloadSummary[];
  route: Route;
}): JSX.Element {
  const { name, health, message, advice, region, nodes, kubernetesVersion, taints = [] } = member;
  const { count: left = 0, names = [] } = member.leftovers ?? {};
  const isChosen = route.member === name;
  const engines = ENGINES.flatMap((engine) => {
    const { length } = workloads.filter(({ kind }) => kind.startsWith(engine));
    return length > 0 ? `${length} ${engine}` : [];
  });
  const facts = [
    region,
    nodes && `${fraction(nodes)} nodes`,
    kubernetesVersion,
    ...taints.map((key) => key.split('/').at(-1)),
  ];
  return (
    <a
      class="member"
      href={linkTo({ ...route, member: isChosen ? undefined : name })}
      aria-current={isChosen}
    >
      <span class="line">
        <strong>{name}</strong>
        <Badge {...memberPhrase(member)} />
      </span>
      <span class="line">
        <span>{plural(workloads.length, 'workload')}</span>
        <span class="quiet">{engines.join(' · ')}</span>
      </span>
      <span class="bar">
        {countsOf(workloads).map(
          ([each, count]) =>
            count > 0 && (
              <span
                key={each}
                class={HEALTH_TONES[each]}
                style={{ flexGrow: count }}
                title={`${count} ${each}`}
              />
            ),
        )}
      </span>
      <span class="quiet">{facts.filter(Boolean).join(' · ')}</span>
      {health !== 'Ready' && (
        <span class="trouble">
          {message}. {advice}
        </span>
      )}
      {left > 0 && (
        <span class="trouble">
          Data left behind: {names.join(', ')}
          {left > names.length && ` and ${left - names.length} more`}
        </span>
      )}
    </a>
  );
}

export function Members({
  members,
  workloads,
  route,
}: {
  members: MemberSummary[];
  workloads: WorkloadSummary[];
  route: Route;
}): JSX.Element {
  return (
    <nav class="members" aria-label="Members">
      {members.map((member) => (
        <Card
          key={member.name}
          member={member}
          workloads={workloads.filter((each) => isOn(each, member.name))}
          route={route}
        />
      ))}
    </nav>
  );
}
