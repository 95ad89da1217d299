import * as vscode from "vscode";
import type { ChangedFile, ClosedSession, Host, Project, Run, Server, Session, Share, Tab } from "../api";
import type { Context } from "../context";
import { noteFetch, whenSettled } from "../keyboard";
import { messageOf } from "../text";

/** What a row stands for, and so what a command acts on. From the palette it is empty. */
export interface Subject {
  host?: Host;
  project?: Project;
  session?: Session;
  closed?: ClosedSession;
  tab?: Tab;
  server?: Server;
  run?: Run;
  share?: Share;
  file?: ChangedFile;
}

/** A codicon and its theme colour. */
export type Icon = readonly [name: string, color?: string];

export interface Row {
  /** Unique in its view. */
  id: string;
  label: string;
  description?: string | undefined;
  tooltip?: string | undefined;
  /** Without one, the row has the icon of a file named like its label. */
  icon?: Icon;
  /** Words that the menus in package.json look for. */
  traits?: string;
  /** The command that a click runs. */
  click?: string;
  collapsed?: boolean;
  children?: Row[];
  about?: Subject;
}

/** A row's lasting identity, which VS Code passes to commands. */
export class Node {
  children: Node[] = [];
  /** All that is drawn of the row. */
  look = "";
  private click: { id: string; registration: vscode.Disposable } | undefined;

  constructor(
    readonly key: string,
    public row: Row,
    readonly parent?: Node,
  ) {}

  /** A command of the row's own. One with arguments would be forgotten at each redraw, and a click then would fail. */
  command(): string {
    if (!this.click) {
      const id = `_thole.row.${crypto.randomUUID()}`;
      this.click = { id, registration: vscode.commands.registerCommand(id, () => this.row.click && vscode.commands.executeCommand(this.row.click, this)) };
    }
    return this.click.id;
  }

  dispose(): void {
    this.click?.registration.dispose();
    for (const child of this.children) child.dispose();
  }
}

/** A view that loads its rows only while it is in sight, and redraws only those that have changed. */
export class Tree implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<Node[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Node>;

  private readonly root = new Node("", { id: "", label: "" });
  private stale = false;
  private wanted: string | undefined;
  private loading: Promise<void> | undefined;

  constructor(
    private readonly context: Context,
    id: string,
    private readonly load: () => Row[] | Promise<Row[]>,
    showCollapseAll = false,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll });
    context.own(
      this.view,
      this.root,
      this.changed,
      this.view.onDidChangeVisibility(() => this.refresh()),
      context.daemon.onDidChangeConnection(() => this.refresh()),
    );
  }

  /** Loads the rows again. Calls that come during a load make one more. */
  refresh(): void {
    this.stale = true;
    if (!this.view.visible) return;
    this.loading ??= this.catchUp().finally(() => {
      this.loading = undefined;
      if (this.stale) this.refresh();
      else this.showWanted();
    });
  }

  /** Scrolls to a row, once there is one, and selects it, unless the selection is within it. */
  reveal(id: string): void {
    this.wanted = id;
    if (!this.loading) this.showWanted();
  }

  getParent({ parent }: Node): Node | undefined {
    return parent === this.root ? undefined : parent;
  }

  async getChildren(node?: Node): Promise<Node[]> {
    noteFetch();
    // An empty answer would flash the view's welcome text.
    if (this.root.children.length === 0) await this.loading;
    return (node ?? this.root).children;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    noteFetch();
    const { label, description = "", tooltip = label, icon, traits = "", click, collapsed } = node.row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(label, node.children.length === 0 ? None : collapsed ? Collapsed : Expanded);
    Object.assign(item, { id: node.key, description, tooltip, contextValue: `thole ${traits}` });
    item.accessibilityInformation = { label: `${label}, ${description}` };
    if (icon) item.iconPath = new vscode.ThemeIcon(icon[0], icon[1] ? new vscode.ThemeColor(icon[1]) : undefined);
    else item.resourceUri = vscode.Uri.from({ scheme: "thole-name", path: `/${label}` });
    if (click) item.command = { command: node.command(), title: label };
    return item;
  }

  private async catchUp(): Promise<void> {
    this.stale = false;
    let rows: Row[] = [];
    try {
      // A call would start a daemon that the user has stopped.
      if (this.context.daemon.connection.connected) rows = await this.load();
    } catch (error) {
      rows = [{ id: "failure", label: messageOf(error), icon: ["warning", "list.warningForeground"] }];
    }
    await whenSettled(() => {
      const redraw = update(this.root, { ...this.root.row, children: rows });
      if (redraw.length > 0) this.changed.fire(redraw[0] === this.root ? undefined : redraw);
      return redraw.length > 0;
    });
  }

  private showWanted(): void {
    const node = this.wanted && this.view.visible && find(this.root, this.wanted);
    if (!node) return;
    this.wanted = undefined;
    const [selected] = this.view.selection;
    if (!selected || !find(node, selected.row.id)) this.context.background(this.view.reveal(node, { expand: true }));
  }
}

function find(node: Node, id: string): Node | undefined {
  return node.row.id === id ? node : node.children.map((child) => find(child, id)).find(Boolean);
}

/** Brings a node up to date, and returns the topmost nodes that look different now. */
function update(node: Node, row: Row): Node[] {
  const before = new Map(node.children.map((child) => [child.key, child]));
  const redraw: Node[] = [];
  node.children = (row.children ?? []).map((childRow) => {
    // VS Code unfolds only a row that is new to it, so one that gains children has to be.
    const key = `${childRow.children?.length ? "+" : "-"}${childRow.id}`;
    const child = before.get(key) ?? new Node(key, childRow, node);
    before.delete(key);
    redraw.push(...update(child, childRow));
    return child;
  });
  for (const gone of before.values()) gone.dispose();
  const look = JSON.stringify({ ...row, about: undefined, children: node.children.map(({ key }) => key) });
  const same = look === node.look;
  Object.assign(node, { row, look });
  return same ? redraw : [node];
}
