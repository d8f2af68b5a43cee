// What runs without asking. It can be reviewed while the hub is away, too.
import { useComputed } from '@preact/signals';
import type { VNode } from 'preact';
import { t } from '../i18n/translate.js';
import { Button, Hint, Paged, Row } from './controls.js';
import { usePanel } from './state.js';
import { fullName, groupBySource, shortName, sourceTitle } from './tool-names.js';

export function Approvals(): VNode {
  const { chat, tools, approvals } = usePanel();
  const groups = useComputed(() => {
    const current = new Map(tools.value.map((tool) => [tool.name, tool]));
    return groupBySource(
      approvals.value.map((approval) => {
        const { title, revision } = current.get(approval.name) ?? { ...approval, title: undefined };
        return { ...approval, title, hasChanged: revision !== approval.revision };
      }),
    );
  }).value;
  if (groups.length === 0) {
    return <Hint>{t('Every tool asks before it runs. Those that you always allow are listed here.')}</Hint>;
  }
  return (
    <>
      {groups.map(({ source, items }) => (
        <div key={source} class="mcp-hub-item" role="group" aria-label={sourceTitle(source)}>
          <Row>
            <b class="mcp-hub-fill">{sourceTitle(source)}</b>
            <Button onClick={() => chat.approvals.withdraw(items)}>{t('Withdraw all')}</Button>
          </Row>
          <Paged items={items}>
            {(approval) => (
              <Row key={approval.name}>
                <div class="mcp-hub-fill">
                  {shortName(approval)}
                  <Hint>{approval.hasChanged && t('Changed since, so it will ask again.')}</Hint>
                </div>
                <Button
                  aria-label={`${t('Withdraw')} ${fullName(approval)}`}
                  onClick={() => chat.approvals.withdraw([approval])}
                >
                  {t('Withdraw')}
                </Button>
              </Row>
            )}
          </Paged>
        </div>
      ))}
    </>
  );
}
