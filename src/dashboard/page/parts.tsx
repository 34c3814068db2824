import type { ComponentChildren, JSX } from 'preact';
import type { Phrase, Tone } from '../../view/format.ts';

export function Text({ phrase: { text, tone, isCode } }: { phrase: Phrase }): JSX.Element {
  return isCode ? <code>{text}</code> : <span class={tone}>{text}</span>;
}

/** Each tone has a shape of its own, for those who do not see its colour. */
export function Badge({ text, tone }: { text: string; tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone ?? ''}`}>{text}</span>;
}

export function Blank({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="blank" role="status">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}
